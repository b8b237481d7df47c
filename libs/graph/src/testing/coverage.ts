import { isJsonObject, type Json, type JsonObject } from '@penstock/json';
import { edgesOf, everyNode, nestedGraphs, objectsIn, typeOf } from '../definition/outline';
import type { Step } from '../runtime/result';
import { fullIdOf } from './expectations';

/** A node need not give these answers, so they count only where an edge takes them. */
const UNUSUAL_BRANCHES = new Set(['success', 'unknown', 'none', 'timeout', 'expired']);

/** A part of a graph that no test reaches. */
export interface Gap {
  nodeId: string;
  kind: 'node' | 'branch' | 'rule' | 'row';
  /** The branch's name, the rule's code or the row's number. */
  name: string;
}

/** Notes what a graph's tests reach. A rule is reached once a test violates it. */
export class Coverage {
  private readonly reached = new Set<string>();

  constructor(private readonly definition: Json) {}

  add(steps: Step[]): void {
    for (const step of steps) {
      const note = (kind: Gap['kind'], name: Json | undefined = '') =>
        this.reached.add(JSON.stringify([fullIdOf(step), kind, name]));
      const { branch, type, output } = step;
      note('node');
      note('branch', branch);
      if (!isJsonObject(output)) continue;
      if (type === 'decision-table') {
        for (const row of [output.row, output.rows].flat()) note('row', row);
      }
      for (const [index, { result }] of type === 'rules' ? objectsIn(output, 'rules') : []) {
        if (result === 'violated') note('rule', index);
      }
    }
  }

  gaps(): Gap[] {
    const edges = edgesIn(this.definition);
    return [...everyNode(this.definition)].flatMap(({ node, fullId: nodeId }): Gap[] => {
      const lacks = (kind: Gap['kind'], name: Json = '') =>
        !this.reached.has(JSON.stringify([nodeId, kind, name]));
      const config = node.config ?? {};
      const branches = branchesOf(node, edges.get(nodeId) ?? []).filter((name) =>
        lacks('branch', name),
      );
      const rules = node.type === 'rules' ? objectsIn(config, 'rules') : [];
      const rows = node.type === 'decision-table' ? objectsIn(config, 'rows') : [];
      const gap = (kind: Gap['kind'], name: string): Gap => ({ nodeId, kind, name });
      return [
        ...(lacks('node') ? [gap('node', '')] : []),
        ...branches.map((name) => gap('branch', name)),
        ...rules.flatMap(([index, { code }]) =>
          lacks('rule', index) && typeof code === 'string' ? gap('rule', code) : [],
        ),
        ...rows.flatMap(([index]) =>
          lacks('row', index + 1) ? gap('row', String(index + 1)) : [],
        ),
      ];
    });
  }
}

function branchesOf(node: JsonObject, taken: string[]): string[] {
  const usual = typeOf(node)
    ?.draftBranches(node.config ?? {})
    .filter((name) => !UNUSUAL_BRANCHES.has(name));
  return [...new Set([...(usual ?? []), ...taken])];
}

/** The branches that edges name, by the full id of their node. */
function edgesIn(definition: Json): Map<string, string[]> {
  const graphs = [...everyNode(definition)].flatMap(({ node, fullId }) =>
    nestedGraphs(node).map(({ graph }) => ({ graph, prefix: `${fullId}/` })),
  );
  const named = new Map<string, string[]>();
  for (const { graph, prefix } of [{ graph: definition, prefix: '' }, ...graphs]) {
    for (const { from, branch } of edgesOf(graph)) {
      if (branch) named.set(prefix + from, [...(named.get(prefix + from) ?? []), branch]);
    }
  }
  return named;
}
