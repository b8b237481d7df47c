import { printJson } from '@penstock/json';
import { dateOfDay } from '../values/instants';
import { isNumber, type JsonNumber } from '../values/numbers';
import {
  compareCuts,
  compareKeys,
  isOrdered,
  type Cell,
  type Cut,
  type Interval,
  type Key,
} from './cells';
import type { ColumnType } from './schema';

/** The first and the last of some positions that follow each other. */
export type Span = readonly [first: number, last: number];

/** A set of positions, as spans in order with gaps between them. */
export type Positions = Span[];

/** The position of an absent input, which only "any" has. */
export const ABSENT = 0;

/** In a column of text, the position of all the values that no row names. */
const OTHER = 1;

/**
 * Numbers the values of one input column, so that those which no cell tells apart share a position.
 * Every cell is then a set of small integers, whatever the column's type.
 */
export class Axis {
  /** The highest position. */
  readonly last: number;
  /** Position 1 lies before the first cut, and each cut begins another. */
  private readonly cuts: Cut[] = [];
  private readonly named = new Map<string | boolean, number>();

  constructor(
    private readonly type: ColumnType,
    cells: Iterable<Cell>,
  ) {
    const cuts: Cut[] = [];
    for (const choice of [...cells].flatMap((cell) => cell ?? [])) {
      if (typeof choice === 'object') {
        cuts.push(...[choice.from, choice.to].filter((cut) => cut !== undefined));
      } else if (!this.named.has(choice)) this.named.set(choice, OTHER + 1 + this.named.size);
    }
    for (const cut of cuts.toSorted(compareCuts)) {
      const previous = this.cuts.at(-1);
      if (!previous || compareCuts(previous, cut) !== 0) this.cuts.push(cut);
    }
    this.last = 1 + this.cuts.length + this.named.size;
  }

  positionOf(key: Key): number {
    return isNumber(key) ? this.positionAfter(key, false) : (this.named.get(key) ?? OTHER);
  }

  positionsOf(cell: Cell): Positions {
    if (!cell) return [[ABSENT, this.last]];
    const spans = cell.map((choice): Span =>
      typeof choice === 'object'
        ? this.spanOf(choice)
        : [this.positionOf(choice), this.positionOf(choice)],
    );
    const joined: Positions = [];
    for (const [first, last] of spans.toSorted(([left], [right]) => left - right)) {
      const previous = joined.at(-1);
      if (!previous || first > previous[1] + 1) joined.push([first, last]);
      else joined[joined.length - 1] = [previous[0], Math.max(previous[1], last)];
    }
    return joined;
  }

  spanOf({ from, to }: Interval): Span {
    return [
      from ? this.positionAfter(from.value, from.isAfter) : 1,
      to ? this.positionAfter(to.value, to.isAfter) - 1 : this.last,
    ];
  }

  /** The values of a span, as a cell would write them. In a column of text, that is its first. */
  describe([first, last]: Span): string {
    if (!isOrdered(this.type)) return printJson([...this.named.keys()][first - OTHER - 1] ?? null);
    const [from, to] = [this.cuts[first - 2], this.cuts[last - 1]];
    if (this.type === 'date') {
      const [low, high] = [
        from && dateOfDay(Number(from.value)),
        to && dateOfDay(Number(to.value) - 1),
      ];
      if (low && high) return low === high ? low : `[${low}..${high}]`;
      return low ? `>= ${low}` : `<= ${high}`;
    }
    const [low, high] = [String(from?.value), String(to?.value)];
    if (!from) return to ? `<${to.isAfter ? '=' : ''} ${high}` : 'any number';
    if (!to) return `>${from.isAfter ? '' : '='} ${low}`;
    return low === high
      ? low
      : `${from.isAfter ? '(' : '['}${low}..${high}${to.isAfter ? ']' : ')'}`;
  }

  /** The position that begins at a cut, or that the cut lies in. */
  private positionAfter(value: JsonNumber, isAfter: boolean): number {
    let [low, high] = [0, this.cuts.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      const cut = this.cuts[middle];
      const order = cut
        ? compareKeys(cut.value, value) || Number(cut.isAfter) - Number(isAfter)
        : 0;
      if (order <= 0) low = middle + 1;
      else high = middle;
    }
    return low + 1;
  }
}

export function intersection(left: Positions, right: Positions): Positions {
  const shared: Positions = [];
  let [leftAt, rightAt] = [0, 0];
  for (
    let one = left[0], other = right[0];
    one && other;
    one = left[leftAt], other = right[rightAt]
  ) {
    const [first, last] = [Math.max(one[0], other[0]), Math.min(one[1], other[1])];
    if (first <= last) shared.push([first, last]);
    if (one[1] < other[1]) leftAt++;
    else rightAt++;
  }
  return shared;
}

export function difference(left: Positions, right: Positions): Positions {
  const between = [...right, [Infinity, Infinity] as const].map(([first], index): Span => [
    (right[index - 1]?.[1] ?? -1) + 1,
    first - 1,
  ]);
  return intersection(
    left,
    between.filter(([first, last]) => first <= last),
  );
}
