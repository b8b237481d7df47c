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

export function firstRowIn(word: number, bits: number): number {
  return word * 32 + 31 - Math.clz32(bits & -bits);
}

/** The first row of a set from one on, or -1. */
export function nextRow(rows: RowSet, from: number): number {
  let word = from >>> 5;
  let bits = (rows[word] ?? 0) & (-1 << from);
  while (bits === 0 && ++word < rows.length) bits = rows[word] ?? 0;
  return bits === 0 ? -1 : firstRowIn(word, bits);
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
  /** For each position, the latest whole bitmap, and how many changes that has. */
  private readonly snapshots: { rows: RowSet; changes: number }[] = [];
  private readonly spare: RowSet;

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
    this.spare = rows.slice();
    const spacing = Math.max(8, rows.length >>> 3);
    let latest = { rows: rows.slice(), changes: 0 };
    for (const [position, changed] of byPosition.entries()) {
      for (const row of changed) flip(rows, row);
      const changes = this.changesBy[position] ?? 0;
      if (changes - latest.changes >= spacing) latest = { rows: rows.slice(), changes };
      this.snapshots.push(latest);
    }
  }

  /** Gives the rows that have a position, which must not be changed, and hold until the next call. */
  rowsAt(position: number): RowSet {
    const { spare } = this;
    const [snapshot, changes] = [this.snapshots[position], this.changesBy[position] ?? 0];
    if (snapshot?.changes === changes) return snapshot.rows;
    spare.set(snapshot?.rows ?? []);
    for (let done = snapshot?.changes ?? 0; done < changes; done++) {
      flip(spare, this.changes[done] ?? 0);
    }
    return spare;
  }

  /**
   * Fills a set with the rows that have any of some positions. Says false,
   * and does nothing, if that would take much longer than one lookup.
   */
  rowsTouching(positions: Positions, rows: RowSet): boolean {
    // A row that lacks the first position of a span changes at the first one that it has.
    const changeRanges = positions.map(
      ([from, to]) => [this.changesBy[from] ?? 0, this.changesBy[to] ?? 0] as const,
    );
    const work = changeRanges.reduce((sum, [from, to]) => sum + to - from + rows.length, 0);
    if (work > 16 * rows.length + 64) return false;

    rows.fill(0);
    for (const [from] of positions) {
      const more = this.rowsAt(from);
      for (let word = 0; word < rows.length; word++) {
        rows[word] = (rows[word] ?? 0) | (more[word] ?? 0);
      }
    }
    for (const [from, to] of changeRanges) {
      for (let done = from; done < to; done++) add(rows, this.changes[done] ?? 0);
    }
    return true;
  }
}
