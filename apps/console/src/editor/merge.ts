import { differences, isJsonObject, ownMember, type Json, type JsonObject } from '@penstock/json';
import { titleOf } from '../graph/model';

/** A place that two people have changed in different ways. */
export interface Clash {
  /** Such as the step's name, and then the field. */
  place: string[];
  mine: Json | undefined;
  theirs: Json | undefined;
}

type Version = Json | undefined;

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
    isWhole = false,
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
        );
        return joined === undefined ? [] : [[each, joined] as const];
      });
      return Object.fromEntries(members);
    }
    const before = old ?? [];
    if (!isWhole && Array.isArray(before) && Array.isArray(own) && Array.isArray(other)) {
      const joined = joinLists([before, own, other], name, place);
      if (joined) return joined;
    }
    clashes.push({ place, mine: own, theirs: other });
    return winner === 'mine' ? own : other;
  }

  function joinLists(
    lists: [Json[], Json[], Json[]],
    name: string,
    place: string[],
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
          name === 'edges' ? `from ${titleOf({ id: element.from ?? '' })}` : titleOf(element);
        return (
          join(
            [
              withoutPlace(old?.get(key), own.get(key), other.get(key)),
              own.get(key),
              other.get(key),
            ],
            '',
            [...place, title],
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
        join([each, own[index], other[index]], '', [...place, `${index + 1}`], true) ?? null,
    );
  }

  return { merged: join([base, mine, theirs], '', []) ?? null, clashes };
}

/** A step that one person has only moved does not clash with its deletion by the other. */
function withoutPlace(old: JsonObject | undefined, ...sides: (JsonObject | undefined)[]): Version {
  const [kept, another] = sides.filter((side) => side !== undefined);
  return old && kept?.position && !another ? { ...old, position: kept.position } : old;
}
