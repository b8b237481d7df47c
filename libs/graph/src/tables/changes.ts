import { ownMember, printJson, type Json, type JsonObject } from '@penstock/json';
import type { Table } from './schema';

/** How a row differs between two versions of a table. A side that lacks it has no index. */
export interface RowChange {
  before: number | undefined;
  after: number | undefined;
  /** Its input cells, as they are now or last were, such as `state SP|RJ, weight >= 10`. */
  label: string;
  /** For a row that is added or removed, these are its outputs. */
  cells: { column: string; before: string; after: string }[];
}

type Rows = Pick<Table, 'inputs' | 'outputs' | 'rows'>;

/** A cell as a table shows it. */
export function cellText(cell: Json | undefined): string {
  if (Array.isArray(cell)) return cell.map(cellText).join('|');
  if (cell === undefined || cell === null) return '';
  return typeof cell === 'string' ? cell : printJson(cell);
}

const namesOf = (columns: { name: string }[]) => columns.map(({ name }) => name);

/** The rows that differ, and whether those that stay have another order. It takes linear time. */
export function tableChanges(
  before: Rows,
  after: Rows,
): { rows: RowChange[]; isReordered: boolean } {
  const [inputs, outputs] = [namesOf(after.inputs), namesOf(after.outputs)];
  const columns = [
    ...new Set([...inputs, ...outputs, ...namesOf(before.inputs), ...namesOf(before.outputs)]),
  ];
  const keyOf = (names: string[]) => (row: JsonObject) =>
    printJson(names.map((name) => ownMember(row, name) ?? null));

  // A row is known by all its cells, or else by its inputs, or else by its outputs, or else by its place.
  const origins = new Map<number, number>();
  const taken = new Set<number>();
  for (const key of [
    keyOf(columns),
    keyOf(inputs),
    keyOf(outputs),
    (_: JsonObject, index: number) => String(index),
  ]) {
    const waiting = new Map<string, number[]>();
    for (const [index, row] of [...before.rows.entries()].toReversed()) {
      if (!taken.has(index) && !waiting.get(key(row, index))?.push(index)) {
        waiting.set(key(row, index), [index]);
      }
    }
    for (const [index, row] of after.rows.entries()) {
      const origin = origins.has(index) ? undefined : waiting.get(key(row, index))?.pop();
      if (origin === undefined) continue;
      origins.set(index, origin);
      taken.add(origin);
    }
  }

  const changeOf = (from: number | undefined, to: number | undefined): RowChange => {
    const [old, now] = [before.rows[from ?? -1], after.rows[to ?? -1]];
    const textIn = (row: JsonObject | undefined, name: string) =>
      cellText(row && ownMember(row, name));
    const label = namesOf((now ? after : before).inputs)
      .flatMap((name) => (textIn(now ?? old, name) ? `${name} ${textIn(now ?? old, name)}` : []))
      .join(', ');
    const cells = (old && now ? columns : namesOf((now ? after : before).outputs))
      .filter((name) => !old || !now || keyOf([name])(old) !== keyOf([name])(now))
      .map((column) => ({ column, before: textIn(old, column), after: textIn(now, column) }));
    return { before: from, after: to, label: label || 'any input', cells };
  };
  const isSame = (from: number | undefined, to: number) => {
    const [old, now] = [before.rows[from ?? -1], after.rows[to]];
    return old && now && keyOf(columns)(old) === keyOf(columns)(now);
  };
  const order = [...after.rows.keys()].flatMap((index) => origins.get(index) ?? []);
  return {
    rows: [
      ...[...after.rows.keys()].flatMap((to) =>
        isSame(origins.get(to), to) ? [] : changeOf(origins.get(to), to),
      ),
      ...[...before.rows.keys()].flatMap((from) =>
        taken.has(from) ? [] : changeOf(from, undefined),
      ),
    ],
    isReordered: order.some((origin, place) => origin < (order[place - 1] ?? -1)),
  };
}

/** Gives `tableChanges` as the lines of a diff, each of which starts with "-", "+" or "~". */
export function describeTableChanges(before: Rows, after: Rows): string[] {
  const { rows, isReordered } = tableChanges(before, after);
  const lines = rows.flatMap(({ before: from, after: to, label, cells }) => {
    const line = (mark: string, row: number | undefined, side: 'before' | 'after') => {
      const values = cells.map((cell) => `${cell.column} ${cell[side] || '(empty)'}`);
      return row === undefined ? [] : [`${mark}row ${row + 1} (${label}): ${values.join(', ')}`];
    };
    return [...line('-', from, 'before'), ...line('+', to, 'after')];
  });
  return isReordered ? [...lines, '~The rows are in another order.'] : lines;
}
