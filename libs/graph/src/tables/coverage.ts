import { ABSENT, difference, intersection, type Span } from './axis';
import type { Region, TableIndex } from './table-index';

/** A region can be cut into very many pieces. After this many, it counts as covered by nothing known. */
const MOST_PIECES = 64;

export function sharedRegion(left: Region, right: Region): Region {
  return left.map((positions, column) => intersection(positions, right[column] ?? []));
}

/** Gives a part of a region that none of the rows before one matches, or says that there is none. */
export function uncoveredPart(
  index: TableIndex,
  region: Region,
  before = Infinity,
): Region | 'none' | 'unsure' {
  const waiting = [region];
  for (let pieces = 0; pieces < MOST_PIECES; pieces++) {
    let piece = waiting.pop();
    if (!piece) return 'none';
    const [row] = index.rowsTouching(piece, before);
    if (row === undefined) return piece;
    // What the row leaves of the piece lies outside it in one column, and inside it in those before.
    for (const [column, positions] of index.regionOf(row).entries()) {
      const own = piece[column] ?? [];
      const outside = difference(own, positions);
      if (outside.length > 0) waiting.push(piece.with(column, outside));
      piece = piece.with(column, intersection(own, positions));
    }
  }
  return 'unsure';
}

export interface Gap {
  /** The rows whose ranges lie on either side of it. */
  rows: [below: number, above: number];
  region: Region;
}

/** Inputs that no row matches, and that lie between a range of one row and a range of another. */
export function* gapsAfter(index: TableIndex, row: number): Generator<Gap> {
  for (const [column, { axis, cells, positions }] of index.columns.entries()) {
    const rangesOf = (each: number): Span[] =>
      (cells[each] ?? []).flatMap((choice) =>
        typeof choice === 'object' && choice.isRange ? [axis.spanOf(choice)] : [],
      );

    // Two ranges in one cell leave out what lies between them on purpose.
    const end = positions[row]?.at(-1)?.[1] ?? axis.last;
    if (end === axis.last || !rangesOf(row).some(([, last]) => last === end)) continue;
    const missed = uncoveredPart(index, index.regionOf(row).with(column, [[end + 1, end + 1]]));
    if (typeof missed === 'string') continue;

    // One input stands for the rest, in every other column.
    const example = missed.map((spans): Span[] =>
      spans.slice(0, 1).map(([first]) => [first, first]),
    );
    let nearest: { row: number; start: number } | undefined;
    for (const other of index.rowsTouching(example.with(column, [[end + 1, axis.last]]))) {
      const start = positions[other]?.find(([first]) => first > end)?.[0] ?? Infinity;
      if (start < (nearest?.start ?? Infinity)) nearest = { row: other, start };
    }
    if (nearest && rangesOf(nearest.row).length > 0) {
      yield {
        rows: [row, nearest.row],
        region: example.with(column, [[end + 1, nearest.start - 1]]),
      };
    }
  }
}

/** Some of a region in words, such as `state "SP" and weight [10..20)`. */
export function describeRegion(index: TableIndex, names: string[], region: Region): string {
  const parts = index.columns.flatMap(({ axis }, column) => {
    const span = region[column]?.[0];
    return span && span[0] !== ABSENT ? `${names[column]} ${axis.describe(span)}` : [];
  });
  return parts.length === 0 ? 'any input' : new Intl.ListFormat('en').format(parts);
}
