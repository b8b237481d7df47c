import { mapNestedGraphs, nestedGraphs, objectsIn, tableChanges, tableOf } from '@penstock/graph';
import { differences, parseJson, type Json, type JsonObject } from '@penstock/json';
import { violation } from '@penstock/validation';
import { objectOf, textOf, withMember } from '../forms/schema';
import { branchOf, titleOf, type Definition } from '../graph/model';
import { edgeKey, type Overlay } from '../graph/overlay';
import type { Tone } from '../ui/tones';

export const CHANGE_TONES = { added: 'good', changed: 'warn', removed: 'bad' } satisfies Record<
  string,
  Tone
>;

const MOST_ROWS = 100;
const NO_TABLE = { inputs: [], outputs: [], rows: [] };

export interface Change {
  kind: keyof typeof CHANGE_TONES;
  title: string;
  details: { path: string; before: Json | undefined; after: Json | undefined }[];
}

function detailsOf(before: Json | undefined, after: Json | undefined): Change['details'] {
  return [...differences(before, after)].map(({ at, ...sides }) => ({
    path: violation(at, '').path.replace(/^config\./, ''),
    ...sides,
  }));
}

/** A node without its layout, and without the parts that are compared in a way of their own. */
function settingsOf(node: JsonObject): JsonObject {
  const {
    position: _layout,
    importedFrom: _file,
    ...bare
  } = mapNestedGraphs(node, () => '(steps)');
  return tableOf(node)
    ? { ...bare, config: withMember(objectOf(node.config), 'rows', undefined) }
    : bare;
}

/** The cells of a table that differ. */
function cellDetailsOf(
  old: JsonObject | undefined,
  now: JsonObject | undefined,
): Change['details'] {
  const [before = NO_TABLE, after = NO_TABLE] = [old, now].map((node) => node && tableOf(node));
  const { rows, isReordered } = tableChanges(before, after);
  const details = rows.slice(0, MOST_ROWS).flatMap((row) =>
    row.cells.map((cell) => ({
      path: `row ${(row.after ?? row.before ?? 0) + 1} (${row.label}), ${cell.column}`,
      before: row.before === undefined ? undefined : cell.before,
      after: row.after === undefined ? undefined : cell.after,
    })),
  );
  const notes = [
    rows.length > MOST_ROWS && `${rows.length - MOST_ROWS} more rows differ`,
    isReordered && 'The rows are in another order',
  ];
  return [
    ...details,
    ...notes.flatMap((path) => (path ? { path, before: undefined, after: undefined } : [])),
  ];
}

/** A node that only one side has is compared with this, so that its settings are listed. */
function blankLike({ config, ...rest }: JsonObject): JsonObject {
  return config === undefined ? rest : { ...rest, config: {} };
}

/** What differs between two graphs. `union` has the nodes and edges of both, to be laid out as one. */
export function compareGraphs(first: Definition, second: Definition) {
  const overlay: Overlay = { nodes: new Map(), edges: new Map() };
  const changes: Change[] = [];

  function joinNodes(
    old: JsonObject | undefined,
    now: JsonObject | undefined,
    fullId: string,
  ): JsonObject {
    const node = now ?? old ?? {};
    const [before, after] = [old, now].map((each) => settingsOf(each ?? blankLike(node)));
    const details = [...detailsOf(before, after), ...cellDetailsOf(old, now)];
    const kind = (!old && 'added') || (!now && 'removed') || 'changed';
    const changesBefore = changes.length;
    if (kind !== 'changed' || details.length > 0) {
      changes.push({ kind, title: titleOf(node), details });
    }
    const joined = mapNestedGraphs(node, (_, which) => {
      const { name } = nestedGraphs(node)[which] ?? {};
      const [from, to] = [old, now].map(
        (each) => nestedGraphs(each ?? {}).find((nested) => nested.name === name)?.graph,
      );
      return join(from, to, `${fullId}/`);
    });
    if (changes.length > changesBefore) {
      overlay.nodes.set(fullId, { tone: CHANGE_TONES[kind], note: kind });
    }
    return withMember(joined, 'position', undefined);
  }

  function join(before: Definition, after: Definition, prefix: string): JsonObject {
    const keyed = (member: string, keyOf: (each: JsonObject) => string) =>
      [before, after].map(
        (graph) => new Map(objectsIn(graph ?? null, member).map(([, each]) => [keyOf(each), each])),
      );
    const [oldNodes = new Map(), newNodes = new Map()] = keyed('nodes', ({ id }) => textOf(id));
    const [oldEdges = new Map(), newEdges = new Map()] = keyed('edges', (edge) =>
      edgeKey(prefix + textOf(edge.from), branchOf(edge), textOf(edge.to)),
    );
    const nodes = [...new Map([...newNodes, ...oldNodes]).keys()].map((id) =>
      joinNodes(oldNodes.get(id), newNodes.get(id), prefix + id),
    );

    const nameOf = (id: Json = '') => titleOf(newNodes.get(id) ?? oldNodes.get(id) ?? { id });
    const edges = new Map<string, JsonObject>([...newEdges, ...oldEdges]);
    for (const [key, edge] of edges) {
      if (oldEdges.has(key) && newEdges.has(key)) continue;
      const kind = newEdges.has(key) ? 'added' : 'removed';
      const branch = branchOf(edge);
      overlay.edges.set(key, CHANGE_TONES[kind]);
      changes.push({
        kind,
        title: `${nameOf(edge.from)}${branch ? ` (${branch})` : ''} → ${nameOf(edge.to)}`,
        details: [],
      });
    }
    return { nodes, edges: [...edges.values()] };
  }

  const union = join(first, second, '');
  const details = detailsOf(objectOf(first).loop ?? {}, objectOf(second).loop ?? {});
  if (details.length > 0) changes.push({ kind: 'changed', title: 'Proposals (loop)', details });
  return { union, overlay, changes };
}

/** What differs between two versions of code. Only a planned scenario has a graph to show it on. */
export function compareCode(name: string, first: Json, second: Json) {
  const [before, after] = [first, second].map(objectOf).map(({ plan, ...rest }) => ({
    plan: typeof plan === 'string' ? parseJson(plan) : undefined,
    rest,
  }));
  const details = detailsOf(before?.rest, after?.rest);
  const own: Change[] = details.length > 0 ? [{ kind: 'changed', title: name, details }] : [];
  const plans = compareGraphs(before?.plan, after?.plan);
  const changes = [...own, ...plans.changes];
  return after?.plan ? { ...plans, changes } : { union: second, overlay: undefined, changes };
}
