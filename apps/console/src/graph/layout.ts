import { Graph, layout } from '@dagrejs/dagre';
import { positionOf, type GraphModel, type NodeModel, type Point } from './model';

const HEAD_HEIGHT = 56;
const PORTS_HEIGHT = 24;
const RANK_GAP = 52;
/** From the top of one row of cards to the top of the next. */
export const RANK_HEIGHT = HEAD_HEIGHT + PORTS_HEIGHT + RANK_GAP;
export const NODE_GAP = 32;

const LEAST_WIDTH = 256;
const PORT_WIDTH = 72;

/** Known without measuring, so a large graph is laid out before any of it is drawn. */
export function sizeOf({ ports }: Pick<NodeModel, 'ports'>) {
  return {
    width: Math.max(LEAST_WIDTH, ports.length * PORT_WIDTH),
    height: HEAD_HEIGHT + (ports.length > 0 ? PORTS_HEIGHT : 0),
  };
}

let last: { shape: string; points: Map<number, Point> } | undefined;

/** From top to bottom, with what follows a node in the order of its ports. By each node's index. */
export function automaticLayout({ nodes, edges }: GraphModel): Map<number, Point> {
  const links = edges
    .toSorted((left, right) => left.port - right.port)
    .map(({ from, to }) => [String(from.index), String(to.index)] as const);
  // Typing into a form leaves the shape as it was.
  const shape = JSON.stringify([nodes.map(({ index, ports }) => [index, ports.length]), links]);
  if (last?.shape === shape) return last.points;

  // An edge that passes a rank gets a lane as wide as a card, and so runs behind none.
  const graph = new Graph().setGraph({
    ranksep: RANK_GAP,
    nodesep: NODE_GAP,
    edgesep: LEAST_WIDTH + 2 * NODE_GAP,
  });
  for (const node of nodes) graph.setNode(String(node.index), sizeOf(node));
  for (const [from, to] of links) graph.setEdge(from, to, {});
  layout(graph, { disableOptimalOrderHeuristic: true });

  const corners = nodes.map(({ index }) => {
    const { x = 0, y = 0, width, height } = graph.node(String(index));
    return [index, { x: Math.round(x - width / 2), y: Math.round(y - height / 2) }] as const;
  });
  last = { shape, points: new Map(corners) };
  return last.points;
}

/** Where each node is drawn. Those with no position lie below those that have one. */
export function placesOf(model: GraphModel): Map<number, Point> {
  const given = new Map(
    model.nodes.flatMap(({ index, node }) => {
      const position = positionOf(node);
      return position ? [[index, position] as const] : [];
    }),
  );
  if (given.size === 0) return automaticLayout(model);
  let { x, y } = [...given.values()].reduce((lowest, each) => (each.y > lowest.y ? each : lowest));
  for (const { index } of model.nodes) {
    if (!given.has(index)) given.set(index, { x, y: (y += RANK_HEIGHT) });
  }
  return given;
}
