import { getNodesBounds, useReactFlow, useStore, type Rect, type Viewport } from '@xyflow/react';
import { useEffect, useLayoutEffect, useRef } from 'react';
import type { Selection } from './elements';
import type { CardNode } from './node-card';

const MARGIN = 44;
/** Any smaller, and a card cannot be read. */
const LEAST_ZOOM = 0.6;

type Size = Pick<Rect, 'width' | 'height'>;

/** All of a graph that fits, and the top of one that does not. */
function frame(nodes: CardNode[], { width, height }: Size): Viewport {
  const all = getNodesBounds(nodes);
  const fitting = Math.min((width - 2 * MARGIN) / all.width, (height - 2 * MARGIN) / all.height);
  const zoom = Math.min(1, Math.max(LEAST_ZOOM, fitting));
  const top = nodes.filter(({ position }) => position.y === all.y).slice(0, 1);
  const centred = all.width * zoom <= width ? all : getNodesBounds(top);
  return { zoom, x: width / 2 - (centred.x + centred.width / 2) * zoom, y: MARGIN - all.y * zoom };
}

/** Frames a graph when it is opened, and brings a node into view when it is chosen from outside. */
export function Camera({
  nodes,
  framing,
  selection,
}: {
  nodes: CardNode[];
  framing: string;
  selection: Selection;
}) {
  const flow = useReactFlow();
  const width = useStore((state) => state.width);
  const height = useStore((state) => state.height);
  const isReady = flow.viewportInitialized && width > 0 && nodes.length > 0;
  const chosen = selection.nodes.length === 1 ? selection.nodes[0] : undefined;

  // What was in the middle stays there when a phone is turned or a window is resized.
  const lastWidth = useRef(0);
  useLayoutEffect(() => {
    if (!isReady) return;
    const { x, ...rest } = flow.getViewport();
    if (lastWidth.current) {
      void flow.setViewport({ ...rest, x: x + (width - lastWidth.current) / 2 });
    }
    lastWidth.current = width;
  }, [isReady, width]);

  useLayoutEffect(() => {
    if (isReady) void flow.setViewport(frame(nodes, { width, height }));
  }, [isReady, framing]);

  useEffect(() => {
    const node = nodes.find(({ id }) => id === String(chosen));
    if (!node || !isReady) return;
    const { x, y, zoom } = flow.getViewport();
    const box = getNodesBounds([node]);
    const [middleX, middleY] = [box.x + box.width / 2, box.y + box.height / 2];
    const isSeen = (at: number, size: number) => at > 0 && at < size;
    if (!isSeen(middleX * zoom + x, width) || !isSeen(middleY * zoom + y, height)) {
      void flow.setCenter(middleX, middleY, { zoom, duration: 200 });
    }
  }, [chosen, isReady]);
  return null;
}
