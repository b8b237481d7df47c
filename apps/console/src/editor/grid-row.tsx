import { cellText, readTypedCell } from '@penstock/graph';
import { ownMember, type JsonObject } from '@penstock/json';
import { X } from 'lucide-react';
import { memo, useState, type KeyboardEvent } from 'react';
import { pathOf } from '../forms/context';
import { withMember } from '../forms/schema';
import type { Tone } from '../ui/tones';
import { isSame } from './merge';
import type { columnsOf } from './table-edits';
import type { Corner } from './table-sheets';

export const ROW_HEIGHT = 30;

export interface RowActions {
  set(index: number, row: JsonObject): void;
  remove(index: number): void;
  paste(text: string, corner: Corner): void;
  focus(corner: Corner): void;
}

interface Props {
  index: number;
  row: JsonObject;
  columns: ReturnType<typeof columnsOf>;
  /** Green says that the last test has matched it. */
  tone: Tone | undefined;
  /** The faults' paths within the row, one on each line. A string, unlike a list, lets `memo` skip the row. */
  faultyColumns: string;
  /** Whether each keystroke changes the table. Otherwise a cell is stored when it is left. */
  isLive: boolean;
  actions: RowActions;
}

const STEPS: Record<string, number> = { ArrowUp: -1, ArrowDown: 1, Enter: 1 };

export const GridRow = memo(function GridRow({
  index,
  row,
  columns,
  tone,
  faultyColumns,
  isLive,
  actions,
}: Props) {
  // What is typed stays as it is while its cell has the focus.
  const [typed, setTyped] = useState<{ column: number; text: string }>();
  function commit({ column, text }: NonNullable<typeof typed>): void {
    const { name = '', type = 'text', isInput = true } = columns[column] ?? {};
    const cell = readTypedCell(type, text, isInput);
    if (!isSame(cell, ownMember(row, name))) actions.set(index, withMember(row, name, cell));
  }
  function onKeyDown(event: KeyboardEvent, column: number): void {
    // The key that follows may be the one that saves.
    if (typed && (event.ctrlKey || event.metaKey || event.key === 'Enter')) commit(typed);
    const step = STEPS[event.key];
    if (!step) return;
    event.preventDefault();
    actions.focus({ row: index + step, column });
  }

  return (
    <div
      role="row"
      className="grid-row"
      aria-rowindex={index + 2}
      aria-current={tone === 'good' || undefined}
      data-tone={tone}
      style={{ translate: `0 ${index * ROW_HEIGHT}px` }}
    >
      <span role="rowheader">{index + 1}</span>
      {columns.map(({ name }, column) => (
        <span key={column} role="cell">
          <input
            aria-label={`${name} in row ${index + 1}`}
            aria-invalid={faultyColumns
              .split('\n')
              .includes(pathOf(['row', name]).slice('row'.length))}
            data-cell={`${index} ${column}`}
            autoComplete="off"
            value={typed?.column === column ? typed.text : cellText(ownMember(row, name))}
            onKeyDown={(event) => onKeyDown(event, column)}
            onChange={({ target: { value: text } }) => {
              setTyped({ column, text });
              if (isLive) commit({ column, text });
            }}
            onBlur={() => {
              if (typed) commit(typed);
              setTyped(undefined);
            }}
            onPaste={(event) => {
              const text = event.clipboardData.getData('text/plain');
              if (!/\t|\n./.test(text)) return;
              event.preventDefault();
              setTyped(undefined);
              actions.paste(text, { row: index, column });
            }}
          />
        </span>
      ))}
      <span role="cell">
        <button
          type="button"
          aria-label={`Remove row ${index + 1}`}
          onClick={() => actions.remove(index)}
        >
          <X size={14} />
        </button>
      </span>
    </div>
  );
});
