import type { Positions } from './axis';

/** A set of rows, with one bit for each. */
export type RowSet = Int32Array;

export function emptyRowSet(rowCount: number): RowSet {
  return new Int32Array(Math.ceil(rowCount / 32));
}

function flip(rows: RowSet, row: number): void {
  rows[row >>> 5] = (rows[row >>> 5] ?? 0) ^ (1 << row);
}

function add(rows: RowSet, row: number): void {
  rows[row >>> 5] = (rows[row >>> 5] ?? 0) | (1 << row);
}

export function keepShared(rows: RowSet, others: RowSet): void {
  for (let word = 0; word < rows.length; word++) {
    rows[word] = (rows[word] ?? 0) & (others[word] ?? 0);
  }
}

/** The first row of a set from one on, or -1. */
export function nextRow(rows: RowSet, from: number): number {
  let word = from >>> 5;
  let bits = (rows[word] ?? 0) & (-1 << from);
  while (bits === 0 && ++word < rows.length) bits = rows[word] ?? 0;
  return bits === 0 ? -1 : word * 32 + 31 - Math.clz32(bits & -bits);
}

/**
 * A bitmap index of one column: which rows have each position. A bitmap for every position would grow
 * with the square of the table. So it keeps the rows that start or stop matching at each position, and
 * a whole bitmap only after every so many of those changes.
 */
export class ColumnIndex {
  /** The rows that start or stop matching, in the order of the positions at which they do. */
  private readonly changes: Int32Array;
  /** For each position, how many changes there have been up to and at it. */
  private readonly changesBy: Int32Array;
  private readonly snapshots: RowSet[] = [];
  /** How many changes lie between two snapshots. */
  private readonly spacing: number;

  constructor(cells: Positions[], lastPosition: number) {
    const byPosition = Array.from({ length: lastPosition + 1 }, (): number[] => []);
    for (const [row, cell] of cells.entries()) {
      for (const [first, last] of cell) {
        byPosition[first]?.push(row);
        byPosition[last + 1]?.push(row);
      }
    }
    let count = 0;
    this.changesBy = Int32Array.from(byPosition, (rows) => (count += rows.length));
    this.changes = Int32Array.from(byPosition.flat());

    const rows = emptyRowSet(cells.length);
    this.spacing = Math.max(8, rows.length >>> 3);
    for (let done = 0; done <= this.changes.length; done++) {
      if (done % this.spacing === 0) this.snapshots.push(rows.slice());
      flip(rows, this.changes[done] ?? 0);
    }
  }

  /** Fills a set with the rows that have a position. */
  rowsAt(position: number, rows: RowSet): void {
    const count = this.changesBy[position] ?? 0;
    const snapshot = Math.floor(count / this.spacing);
    rows.set(this.snapshots[snapshot] ?? []);
    for (let done = snapshot * this.spacing; done < count; done++) {
      flip(rows, this.changes[done] ?? 0);
    }
  }

  /**
   * Fills a set with the rows that have any of some positions. Says false,
   * and does nothing, if that would take much longer than one lookup.
   */
  rowsTouching(positions: Positions, rows: RowSet): boolean {
    const [first = 0] = positions[0] ?? [];
    // A row that lacks the first position of a run changes at the first one that it has.
    const spans = positions.map(
      ([from, to]) => [this.changesBy[from] ?? 0, this.changesBy[to] ?? 0] as const,
    );
    const work = spans.reduce((sum, [from, to]) => sum + to - from + rows.length, 0);
    if (work > 16 * rows.length + 64) return false;

    this.rowsAt(first, rows);
    const more = positions.length > 1 ? emptyRowSet(32 * rows.length) : rows;
    for (const [from] of positions.slice(1)) {
      this.rowsAt(from, more);
      for (let word = 0; word < rows.length; word++) {
        rows[word] = (rows[word] ?? 0) | (more[word] ?? 0);
      }
    }
    for (const [from, to] of spans) {
      for (let done = from; done < to; done++) add(rows, this.changes[done] ?? 0);
    }
    return true;
  }
}
