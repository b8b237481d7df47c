import { nestedGraphs } from '@penstock/graph';
import type { JsonObject } from '@penstock/json';
import { Handle, Position, type Node, type NodeProps } from '@xyflow/react';
import { ChevronRight } from 'lucide-react';
import { createContext, memo, use } from 'react';
import { objectOf } from '../forms/schema';
import { lookOf } from './looks';
import { portName, titleOf, type Port } from './model';
import type { Mark } from './overlay';

export type CardNode = Node<{
  node: JsonObject;
  ports: Port[];
  mark: Mark | undefined;
  isFaded: boolean;
}>;

/** Opens the graph inside the node with this index. */
export const OpenContext = createContext((_index: number) => {});

export function TypeTile({
  type,
  size = 30,
}: {
  type: JsonObject[string] | undefined;
  size?: number;
}) {
  const { icon: Icon, tone } = lookOf(type);
  return (
    <span
      className="tile"
      data-tone={tone}
      style={{ width: size, height: size, borderRadius: size / 4 }}
    >
      <Icon size={size * 0.56} />
    </span>
  );
}

export const NodeCard = memo(
  function NodeCard({ id, data, isConnectable }: NodeProps<CardNode>) {
    const { node, ports, mark, isFaded } = data;
    const open = use(OpenContext);
    const { label, gist } = lookOf(node.type);
    const about = gist?.(objectOf(node.config)).trim() || label;
    return (
      <div
        className="card"
        data-tone={mark?.tone}
        data-faded={isFaded || undefined}
        style={{ '--heat': mark?.heat }}
      >
        {/* While an edge is being dragged, this covers the card, so it can be dropped anywhere. */}
        <Handle
          id="in"
          type="target"
          position={Position.Top}
          isConnectable={isConnectable}
          isConnectableStart={false}
        />
        {mark && <span className="card-note">{mark.note}</span>}
        <div className="card-head">
          <TypeTile type={node.type} />
          <div className="card-text">
            <strong>{titleOf(node)}</strong>
            <span title={about}>{about}</span>
          </div>
          {nestedGraphs(node).length > 0 && (
            <button
              type="button"
              className="card-open nodrag"
              aria-label={`Open ${titleOf(node)}`}
              onClick={(event) => {
                event.stopPropagation();
                open(Number(id));
              }}
            >
              <ChevronRight size={16} />
            </button>
          )}
        </div>
        {ports.length > 0 && (
          <div className="card-ports">
            {ports.map((port, index) => (
              <div
                key={index}
                className="port"
                data-port={portName(port)}
                data-unknown={port.isUnknown || undefined}
                title={portName(port)}
              >
                <span>{portName(port)}</span>
                <Handle
                  id={String(index)}
                  type="source"
                  position={Position.Bottom}
                  isConnectable={isConnectable && !port.isUnknown}
                />
              </div>
            ))}
          </div>
        )}
      </div>
    );
  },
  (before, after) =>
    before.data === after.data &&
    before.isConnectable === after.isConnectable &&
    before.id === after.id,
);
