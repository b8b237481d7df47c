import { ownMember, printJson } from '@penstock/json';
import { ABSENT, Axis, intersection, type Positions } from './axis';
import { parseCell, type Cell } from './cells';
import {
  ColumnIndex,
  emptyRowSet,
  firstRowIn,
  keepShared,
  nextRow,
  type RowSet,
} from './column-index';
import type { Column, Table } from './schema';

/** A set of inputs: some positions in each column. */
export type Region = Positions[];

interface IndexedColumn {
  axis: Axis;
  index: ColumnIndex;
  /** By row. */
  cells: Cell[];
  positions: Positions[];
}

/** Finds the rows of a table whose cells are sound. Its lookups are synchronous, so runs can share it. */
export class TableIndex {
  readonly columns: IndexedColumn[];
  private readonly ofColumn: RowSet;
  private readonly everyRow: RowSet;

  constructor({ inputs, rows }: Table) {
    this.columns = inputs.map((column) => indexColumn(column, rows));
    this.ofColumn = emptyRowSet(rows.length);
    this.everyRow = emptyRowSet(rows.length).fill(-1);
    if (rows.length % 32 > 0) this.everyRow[rows.length >>> 5] = ~(-1 << rows.length);
  }

  /** The first rows that match a position in each column. */
  lookUp(positions: number[], most: number): number[] {
    const sets = this.columns.map(({ index }, column) => index.rowsAt(positions[column] ?? ABSENT));
    const rows: number[] = [];
    for (let word = 0; word < this.everyRow.length; word++) {
      let bits = -1;
      for (let column = 0; bits !== 0 && column < sets.length; column++) {
        bits &= sets[column]?.[word] ?? 0;
      }
      for (; bits !== 0; bits &= bits - 1) {
        if (rows.push(firstRowIn(word, bits)) === most) return rows;
      }
    }
    return rows;
  }

  regionOf(row: number): Region {
    return this.columns.map(({ positions }) => positions[row] ?? []);
  }

  /** The rows that match some input in a region, in their order, up to but without `before`. */
  *rowsTouching(region: Region, before = Infinity): Generator<number> {
    const rows = this.everyRow.slice();
    const unindexed = this.columns.flatMap(({ axis, index, positions }, column) => {
      const wanted = region[column] ?? [];
      if (wanted[0]?.[0] === ABSENT && wanted[0][1] === axis.last) return [];
      if (!index.rowsTouching(wanted, this.ofColumn)) return { wanted, positions };
      keepShared(rows, this.ofColumn);
      return [];
    });
    for (let row = nextRow(rows, 0); row !== -1 && row < before; row = nextRow(rows, row + 1)) {
      if (
        unindexed.every(
          ({ wanted, positions }) => intersection(wanted, positions[row] ?? []).length > 0,
        )
      ) {
        yield row;
      }
    }
  }
}

function indexColumn({ name, type }: Column, rows: Table['rows']): IndexedColumn {
  // Most cells are repeated many times, and are read only once.
  const distinct = new Map<string, Cell>();
  const cells = rows.map((row) => {
    const written = ownMember(row, name) ?? null;
    const text = printJson(written);
    if (!distinct.has(text)) distinct.set(text, parseCell(type, written));
    return distinct.get(text);
  });
  const axis = new Axis(type, distinct.values());
  const placed = new Map([...distinct.values()].map((cell) => [cell, axis.positionsOf(cell)]));
  const positions = cells.map((cell) => placed.get(cell) ?? []);
  return { axis, cells, positions, index: new ColumnIndex(positions, axis.last) };
}
