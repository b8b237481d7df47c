import {
  unknownName,
  violation,
  warning,
  type Location,
  type Violation,
} from '@penstock/validation';

export interface CheckResult {
  /** With any of these, the definition is refused. */
  violations: Violation[];
  warnings: string[];
}

export interface NodeOutline {
  index: number;
  id: string;
  isStart: boolean;
  branchesOnError: boolean;
  /** Unknown while the node's type or config is faulty. */
  branches: string[] | undefined;
}

export interface EdgeOutline {
  index: number;
  from: string;
  to: string;
  branch: string | undefined;
}

type Report = (at: Location, message: string) => void;

/** Where a run could begin: the `start` nodes or, with none, those that no edge enters. */
export function entriesOf<Node extends { id: string; isStart: boolean }>(
  nodes: Node[],
  edges: { to: string }[],
): Node[] {
  const starts = nodes.filter((node) => node.isStart);
  const entered = new Set(edges.map((edge) => edge.to));
  return starts.length > 0 ? starts : nodes.filter((node) => !entered.has(node.id));
}

/** The ids of the nodes to which some run could come. */
export function reachedFrom(entries: { id: string }[], edges: Pick<EdgeOutline, 'from' | 'to'>[]) {
  const targets = new Map<string, string[]>();
  for (const { from, to } of edges) {
    if (!targets.get(from)?.push(to)) targets.set(from, [to]);
  }
  const reached = new Set(entries.map(({ id }) => id));
  for (const id of reached) for (const to of targets.get(id) ?? []) reached.add(to);
  return reached;
}

/** Checks how the nodes of one graph are joined. */
export function checkWiring(nodes: NodeOutline[], edges: EdgeOutline[], at: Location): CheckResult {
  const violations: Violation[] = [];
  const report: Report = (where, message) => violations.push(violation([...at, ...where], message));

  const byId = new Map<string, NodeOutline>();
  for (const node of nodes) {
    if (!byId.has(node.id)) byId.set(node.id, node);
    else report(['nodes', node.index, 'id'], `An earlier node has the id "${node.id}" too.`);
  }

  const leaving = checkEdges(edges, byId, report);
  for (const { index, id, branchesOnError } of nodes) {
    if (branchesOnError && !leaving.get(id)?.has('error')) {
      report(
        ['nodes', index, 'onError'],
        `This needs an edge from "${id}" with the branch "error".`,
      );
    }
  }

  const [entry, ...otherEntries] = entriesOf([...byId.values()], edges);
  if (nodes.length > 0 && !entry) {
    report(['nodes'], 'There is no entry, since an edge enters every node. Add a start node.');
  } else if (entry && otherEntries.length > 0) {
    const ids = [entry, ...otherEntries].map(({ id }) => `"${id}"`).join(', ');
    const advice = entry.isStart ? 'Keep one start node.' : 'Join them, or add a start node.';
    report(['nodes'], `There is no single entry: a run could begin at ${ids}. ${advice}`);
  }
  if (!entry || violations.length > 0) return { violations, warnings: [] };

  const reached = reachedFrom([entry], edges);
  const warnings = nodes
    .filter(({ id }) => !reached.has(id))
    .map(({ index, id }) => warning([...at, 'nodes', index], `"${id}" is unreachable.`));
  return { violations, warnings };
}

/** Checks the nodes of a graph in the short form, where each leads to the next. */
export function checkOrder(nodes: NodeOutline[], at: Location): CheckResult {
  const result: CheckResult = { violations: [], warnings: [] };
  const seen = new Set<string>();
  for (const [place, { index, id, isStart, branchesOnError, branches }] of nodes.entries()) {
    const where = [...at, 'steps', index];
    const refuse = (member: string, message: string) =>
      result.violations.push(violation([...where, member], message));
    if (seen.has(id)) refuse('id', `An earlier node has the id "${id}" too.`);
    seen.add(id);
    if (isStart && place > 0) refuse('type', 'A start node must be the first of the steps.');
    if (branchesOnError) {
      refuse('onError', 'Steps have no branches. Write this graph with nodes and edges.');
    }
    if (
      place < nodes.length - 1 &&
      branches?.some((branch) => branch === 'else' || branch === 'default')
    ) {
      const message = `The next step runs whichever way "${id}" decides. To branch, write this graph with nodes and edges.`;
      result.warnings.push(warning(where, message));
    }
  }
  return result;
}

/** Finding the nearest id means comparing with all of them, so only the first faults get one. */
const MOST_SUGGESTIONS = 20;

/** For each node, where each of its branches leads. */
type Leaving = Map<string, Map<string | undefined, string>>;

function checkEdges(edges: EdgeOutline[], byId: Map<string, NodeOutline>, report: Report): Leaving {
  const ids = [...byId.keys()];
  let suggestionsLeft = MOST_SUGGESTIONS;
  const leaving: Leaving = new Map();
  for (const edge of edges) {
    const { index, from, to, branch } = edge;
    for (const end of ['from', 'to'] as const) {
      if (byId.has(edge[end])) continue;
      const candidates = suggestionsLeft-- > 0 ? ids : [];
      report(['edges', index, end], unknownName('node', edge[end], candidates));
    }

    const fault = branchFault(byId.get(from), branch);
    if (fault) report(['edges', index, 'branch'], fault);

    const ways = leaving.get(from) ?? new Map<string | undefined, string>();
    if (ways.has(branch)) {
      const which = branch === undefined ? 'no branch' : `the branch "${branch}"`;
      report(['edges', index], `An earlier edge leaves "${from}" with ${which} too.`);
    }
    leaving.set(from, ways.set(branch, to));
  }
  return leaving;
}

function branchFault(node: NodeOutline | undefined, branch: string | undefined) {
  if (!node?.branches || branch === undefined || node.branches.includes(branch)) return undefined;
  if (branch !== 'error') return unknownName('branch', branch, node.branches);
  return node.branchesOnError
    ? undefined
    : `"${node.id}" answers "error" only if its onError is "branch".`;
}
