import { Position, type NodeHandle } from '@xyflow/react';
import { useMemo, useRef } from 'react';
import { laneFor, type Box } from './lanes';
import { sizeOf } from './layout';
import { lookOf } from './looks';
import {
  portName,
  titleOf,
  type EdgeModel,
  type GraphModel,
  type NodeModel,
  type Point,
} from './model';
import type { CardNode } from './node-card';
import { edgeKey, type Overlay } from './overlay';
import type { WireEdge } from './wire';

/** Nodes and edges, by their indexes in their graph. */
export interface Selection {
  nodes: readonly number[];
  edges: readonly number[];
}

export const NOTHING: Selection = { nodes: [], edges: [] };

const HANDLE = 10;

interface Scene {
  model: GraphModel;
  places: Map<number, Point>;
  prefix: string;
  overlay: Overlay | undefined;
  selection: Selection;
}

function handlesOf(node: NodeModel): NodeHandle[] {
  const { width, height } = sizeOf(node);
  const around = (x: number, y: number) => ({
    x: x - HANDLE / 2,
    y: y - HANDLE / 2,
    width: HANDLE,
    height: HANDLE,
  });
  const sources = node.ports.map((_, index): NodeHandle => {
    const x = (width * (index + 0.5)) / node.ports.length;
    return { id: String(index), type: 'source', position: Position.Bottom, ...around(x, height) };
  });
  return [
    { id: 'in', type: 'target', position: Position.Top, ...around(width / 2, 0) },
    ...sources,
  ];
}

function cardOf(each: NodeModel, scene: Scene, old: CardNode | undefined): CardNode {
  const { index, id, node, ports } = each;
  const mark = scene.overlay?.nodes.get(scene.prefix + id);
  const isFaded = !mark && scene.overlay?.fadesRest === true;
  const position = scene.places.get(index) ?? { x: 0, y: 0 };
  const selected = scene.selection.nodes.includes(index);

  const looksOf = (data: Omit<CardNode['data'], 'node'>) =>
    JSON.stringify([data.ports, data.mark, data.isFaded]);
  if (old?.data.node === node && looksOf(old.data) === looksOf({ ports, mark, isFaded })) {
    const isStill = old.position.x === position.x && old.position.y === position.y;
    return isStill && old.selected === selected ? old : { ...old, position, selected };
  }
  const size = sizeOf(each);
  return {
    id: String(index),
    type: 'card',
    position,
    selected,
    ...size,
    measured: size,
    handles: handlesOf(each),
    ariaLabel: `${lookOf(node.type).label}: ${titleOf(node)}`,
    data: { node, ports, mark, isFaded },
  };
}

export function edgeName({ from, port, to }: EdgeModel): string {
  return `${titleOf(from.node)} (${portName(from.ports[port] ?? { branch: undefined })}) → ${titleOf(to.node)}`;
}

function wireOf(
  edge: EdgeModel,
  { overlay, prefix, selection }: Scene,
  old: WireEdge | undefined,
  boxes: Map<number, Box>,
): WireEdge {
  const { index, from, port, to, branch } = edge;
  const tone = overlay?.edges.get(edgeKey(prefix + from.id, branch, to.id));
  const name = edgeName(edge);
  const [start, end] = [boxes.get(from.index), boxes.get(to.index)];
  const lane =
    start &&
    end &&
    laneFor(
      { x: start.x + (start.width * (port + 0.5)) / from.ports.length, y: start.y + start.height },
      { x: end.x + end.width / 2, y: end.y },
      [...boxes.values()],
    );
  const wire = {
    id: String(index),
    type: 'wire',
    source: String(from.index),
    sourceHandle: String(port),
    target: String(to.index),
    targetHandle: 'in',
    selected: selection.edges.includes(index),
    ariaLabel: name,
    data: { tone, isFaded: !tone && overlay?.fadesRest === true, name, lane },
  };
  return old && JSON.stringify(old) === JSON.stringify(wire) ? old : wire;
}

/** What React Flow draws. One that has not changed stays the same object, and so is not drawn again. */
export function useElements(scene: Scene) {
  const { model, places, prefix, overlay, selection } = scene;
  const kept = useRef({ nodes: new Map<number, CardNode>(), edges: new Map<number, WireEdge>() });
  const nodes = useMemo(() => {
    kept.current.nodes = new Map(
      model.nodes.map((each) => [
        each.index,
        cardOf(each, scene, kept.current.nodes.get(each.index)),
      ]),
    );
    return [...kept.current.nodes.values()];
  }, [model, places, prefix, overlay, selection]);
  const edges = useMemo(() => {
    const boxes = new Map(
      model.nodes.map((each) => [
        each.index,
        { x: 0, y: 0, ...places.get(each.index), ...sizeOf(each) },
      ]),
    );
    kept.current.edges = new Map(
      model.edges.map((each) => [
        each.index,
        wireOf(each, scene, kept.current.edges.get(each.index), boxes),
      ]),
    );
    return [...kept.current.edges.values()];
  }, [model, places, prefix, overlay, selection]);
  return { nodes, edges };
}
