import {
  BaseEdge,
  EdgeLabelRenderer,
  getBezierPath,
  type Edge,
  type EdgeProps,
} from '@xyflow/react';
import { Plus } from 'lucide-react';
import { createContext, memo, use } from 'react';
import type { Tone } from '../ui/tones';
import { pathAround } from './lanes';

export type WireEdge = Edge<{
  tone: Tone | undefined;
  isFaded: boolean;
  name: string;
  lane: number | undefined;
}>;

/** Offers to insert a step on the edge with this index. Unset where nothing can be changed. */
export const InsertContext = createContext<((index: number) => void) | undefined>(undefined);

export const Wire = memo(function Wire(props: EdgeProps<WireEdge>) {
  const { id, data, sourceX, sourceY, targetX, targetY } = props;
  const insert = use(InsertContext);
  const [path, x, y] =
    data?.lane === undefined
      ? getBezierPath(props)
      : [
          pathAround({ x: sourceX, y: sourceY }, { x: targetX, y: targetY }, data.lane),
          data.lane,
          (sourceY + targetY) / 2,
        ];
  return (
    <g className="wire" data-tone={data?.tone} data-faded={data?.isFaded || undefined}>
      <BaseEdge path={path} />
      <path className="wire-arrow" d={`M${targetX - 4.5} ${targetY - 5}h9l-4.5 7z`} />
      {insert && (
        <EdgeLabelRenderer>
          <button
            type="button"
            className="wire-insert nodrag nopan"
            tabIndex={-1}
            aria-label={`Insert a step on ${data?.name}`}
            style={{ translate: `${x}px ${y}px` }}
            onClick={(event) => {
              event.stopPropagation();
              insert(Number(id));
            }}
          >
            <Plus size={12} />
          </button>
        </EdgeLabelRenderer>
      )}
    </g>
  );
});
