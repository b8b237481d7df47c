import { nodesOf } from '@penstock/graph';
import { differences, isJsonObject, ownMember, type Json, type JsonObject } from '@penstock/json';
import { textOf } from '../forms/schema';
import { titleOf } from '../graph/model';

/** A place that two people have changed in different ways. */
export interface Clash {
  /** Such as the step's name, and then the field. */
  place: string[];
  mine: Json | undefined;
  theirs: Json | undefined;
}

type Version = Json | undefined;

/** The names of one graph's steps, by their ids. */
type Titles = Map<Version, string>;

/** The lists whose elements are known by something other than their place. A port has one edge. */
const IDENTITIES: Record<string, (element: JsonObject) => Json> = {
  nodes: ({ id = null }) => id,
  edges: ({ from = null, branch = null }) => [from, branch],
  branches: ({ name = null }) => name,
  tests: ({ name = null }) => name,
};

const UNNAMED = new Set(['definition', 'nodes', 'config']);

export const isSame = (left: Version, right: Version) =>
  Boolean(differences(left, right).next().done);

/** Joins two changes of one document, step by step and field by field. Where they clash, `winner` says whose stays. */
export function merge(base: Json, mine: Json, theirs: Json, winner: 'mine' | 'theirs') {
  const clashes: Clash[] = [];

  function join(
    sides: [Version, Version, Version],
    name: string,
    place: string[],
    { isWhole = false, titles }: { isWhole?: boolean; titles?: Titles | undefined } = {},
  ): Version {
    const [old, own, other] = sides;
    if (isSame(old, own)) return other;
    // If both have moved a step, the user's own position wins without a question.
    if (isSame(old, other) || isSame(own, other) || name === 'position') return own;
    if (!isWhole && isJsonObject(old) && isJsonObject(own) && isJsonObject(other)) {
      const members = Object.keys({ ...other, ...own }).flatMap((each) => {
        const inner = UNNAMED.has(each) ? place : [...place, each];
        const joined = join(
          [ownMember(old, each), ownMember(own, each), ownMember(other, each)],
          each,
          inner,
          { titles: each === 'edges' ? titlesIn([old, other, own]) : titles },
        );
        return joined === undefined ? [] : [[each, joined] as const];
      });
      return Object.fromEntries(members);
    }
    const before = old ?? [];
    if (!isWhole && Array.isArray(before) && Array.isArray(own) && Array.isArray(other)) {
      const joined = joinLists([before, own, other], name, place, titles);
      if (joined) return joined;
    }
    const shown = (side: Version) =>
      titles && side !== undefined ? withNamedEnds(side, name, titles) : side;
    clashes.push({ place, mine: shown(own), theirs: shown(other) });
    return winner === 'mine' ? own : other;
  }

  function joinLists(
    lists: [Json[], Json[], Json[]],
    name: string,
    place: string[],
    titles: Titles | undefined,
  ): Json[] | undefined {
    const identity = ownMember(IDENTITIES, name);
    if (identity) {
      const [old, own, other] = lists.map(
        (list) =>
          new Map(list.filter(isJsonObject).map((each) => [JSON.stringify(identity(each)), each])),
      );
      if (own?.size !== lists[1].length || other?.size !== lists[2].length) return undefined;
      return [...new Map([...other, ...own])].flatMap(([key, element]) => {
        const title =
          name === 'edges'
            ? `from ${titles?.get(element.from) ?? textOf(element.from)}`
            : titleOf(element);
        return (
          join(
            [
              withoutPlace(old?.get(key), own.get(key), other.get(key)),
              own.get(key),
              other.get(key),
            ],
            '',
            [...place, title],
            { titles },
          ) ?? []
        );
      });
    }
    // Rows and rules have only their place. Someone may have moved one, so each is taken whole.
    const [old, own, other] = lists;
    const [shorter, longer] = own.length <= other.length ? [own, other] : [other, own];
    const hasOnlyGrown =
      shorter.length === old.length && old.every((each, index) => isSame(each, longer[index]));
    if (hasOnlyGrown) return [...shorter, ...longer.slice(old.length)];
    if (own.length !== old.length || other.length !== old.length) return undefined;
    return old.map(
      (each, index) =>
        join([each, own[index], other[index]], '', [...place, `${index + 1}`], { isWhole: true }) ??
        null,
    );
  }

  return { merged: join([base, mine, theirs], '', []) ?? null, clashes };
}

/** Where the graphs name a step differently, the last one counts. */
function titlesIn(graphs: JsonObject[]): Titles {
  return new Map(
    graphs.flatMap((graph) => nodesOf(graph)).map(([, node]) => [node.id, titleOf(node)]),
  );
}

/** Shows edges, an edge or its member `name` with the names of steps in place of their ids. */
function withNamedEnds(value: Json, name: string, titles: Titles): Json {
  if (Array.isArray(value)) return value.map((edge) => withNamedEnds(edge, '', titles));
  if (isJsonObject(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([each, member]) => [each, withNamedEnds(member, each, titles)]),
    );
  }
  return name === 'from' || name === 'to' ? (titles.get(value) ?? value) : value;
}

/** A step that one person has only moved does not clash with its deletion by the other. */
function withoutPlace(old: JsonObject | undefined, ...sides: (JsonObject | undefined)[]): Version {
  const [kept, another] = sides.filter((side) => side !== undefined);
  return old && kept?.position && !another ? { ...old, position: kept.position } : old;
}
