import { ownMember } from '@penstock/json';
import { unknownName, type Report } from '@penstock/validation';
import { faultOf } from '../schemas/fields';
import { parseCell, parseOutput } from './cells';
import { describeRegion, gapsAfter, sharedRegion, uncoveredPart } from './coverage';
import type { Table } from './schema';
import { TableIndex } from './table-index';

/** One mistake in a large table is often made in every row. */
const MOST_REPORTED = 20;

export interface TableReview {
  refuse: Report;
  /** Without this, nothing is looked for that would only be a warning. */
  warn?: Report;
  /** What a message calls the row at an index. */
  nameOf?: (row: number) => string;
}

/** Refuses faulty cells and, in a `unique` table, rows that overlap. Warns of gaps and of rows that are never reached. */
export function reviewTable(table: Table, review: TableReview): void {
  const { refuse, warn, nameOf = (row) => `row ${row + 1} (rows[${row}])` } = review;
  if (report(cellFaults(table), refuse) > 0) return;

  const { hit = 'unique', inputs, rows } = table;
  const index = new TableIndex(table);
  const names = inputs.map(({ name }) => name);

  function* overlaps(): Generator<Remark> {
    for (const row of rows.keys()) {
      const [earlier] = index.rowsTouching(index.regionOf(row), row);
      if (earlier === undefined) continue;
      const shared = describeRegion(
        index,
        names,
        sharedRegion(index.regionOf(row), index.regionOf(earlier)),
      );
      const message = `Two rows overlap: ${nameOf(earlier)} and ${nameOf(row)} both match ${shared}.`;
      yield [`${message} Change one, or set hit to first or all.`, ['rows', row]];
    }
  }
  function* unreachable(): Generator<Remark> {
    for (const row of rows.keys()) {
      if (uncoveredPart(index, index.regionOf(row), row) !== 'none') continue;
      yield [
        `Earlier rows match all that ${nameOf(row)} does, so it can never be reached.`,
        ['rows', row],
      ];
    }
  }
  function* gaps(): Generator<Remark> {
    for (const row of rows.keys()) {
      for (const {
        rows: [below, above],
        region,
      } of gapsAfter(index, row)) {
        const missed = describeRegion(index, names, region);
        yield [
          `There is a gap between ${nameOf(below)} and ${nameOf(above)}: no row matches ${missed}.`,
          ['rows', row],
        ];
      }
    }
  }
  if ((hit === 'unique' && report(overlaps(), refuse) > 0) || !warn) return;
  if (hit === 'first') report(unreachable(), warn);
  report(gaps(), warn);
}

type Remark = Parameters<Report>;

/** Passes on the first few remarks, and gives how many it has read. */
function report(remarks: Iterable<Remark>, to: Report): number {
  let count = 0;
  for (const remark of remarks) {
    if (count++ === MOST_REPORTED) {
      to(`Only the first ${MOST_REPORTED} of this kind are shown.`, ['rows']);
      break;
    }
    to(...remark);
  }
  return count;
}

function* cellFaults({ inputs, outputs, rows }: Table): Generator<Remark> {
  const names = [...inputs, ...outputs].map(({ name }) => name);
  const columns = [
    ...inputs.map((column) => ({ ...column, parse: parseCell })),
    ...outputs.map((column) => ({ ...column, parse: parseOutput })),
  ];
  for (const [index, row] of rows.entries()) {
    // A misspelt name would otherwise leave its cell to match anything.
    for (const name of Object.keys(row)) {
      if (!names.includes(name)) yield [unknownName('column', name, names), ['rows', index, name]];
    }
    for (const { name, type, parse } of columns) {
      const fault = faultOf(() => parse(type, ownMember(row, name)));
      if (fault) yield [fault, ['rows', index, name]];
    }
  }
}
