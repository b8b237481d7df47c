import type { Json, JsonObject } from '@penstock/json';
import { faultOf } from '../schemas/fields';
import type { Column, Table } from '../tables/schema';
import {
  conventionsOf,
  isBlank,
  readInputCell,
  readOutputCell,
  textOf,
  type SheetCell,
} from './cells';

/** A title, and notes on where the table comes from, may stand above the header. */
const MOST_ROWS_ABOVE = 100;
const MOST_FAULTS = 20;

const TOTAL = /^(?:grand |sub)?(?:totals?|sum|soma|summe|gesamt|total geral):?$/i;

type Columns = Pick<Table, 'inputs' | 'outputs'>;

export interface SheetRows {
  /** How many of the table's columns the header has. If it lacks any, there is one fault and no row. */
  columnsFound: number;
  rows: JsonObject[];
  /** The number that each row has in the sheet, from 1. */
  numbers: number[];
  faults: string[];
}

/** A name as people mean it, whatever its letter case and the marks between its words. */
const folded = (text: string) =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_-]+/g, '');

/**
 * Reads a table's rows from the cells of a sheet. Columns that the table does not have are passed
 * over. `presumesPoint` is for a file with commas between its cells.
 */
export function readRows(
  table: Columns,
  sheet: SheetCell[][],
  { presumesPoint = false } = {},
): SheetRows {
  const columns = [...table.inputs, ...table.outputs];
  const header = findHeader(columns, sheet);
  const result: SheetRows = {
    columnsFound: header.found,
    rows: [],
    numbers: [],
    faults: header.faults,
  };
  if (header.faults.length > 0) return result;

  const lines = [...sheet.entries()]
    .slice(header.index + 1)
    .filter(([, cells]) => !cells.every(isBlank));
  const cellsOf = (type: string) =>
    columns.flatMap((column, at) =>
      column.type === type ? lines.map(([, cells]) => cells[header.places[at] ?? -1] ?? null) : [],
    );
  const conventions = conventionsOf(
    { number: cellsOf('number'), date: cellsOf('date') },
    presumesPoint,
  );
  const spellings = new Spellings();

  for (const [index, cells] of lines) {
    const complain = (message: string, column?: string) =>
      result.faults.push(`Row ${index + 1}${column ? `, column "${column}"` : ''}: ${message}`);
    const own = header.places.map((place) => cells[place] ?? null);
    const fault = shapeFault(cells, {
      own,
      table,
      header,
      usual: lines[0]?.[1].length,
      isLast: index === lines.at(-1)?.[0],
    });
    if (fault) complain(fault);

    const row: JsonObject = {};
    for (const [at, { name, type }] of fault ? [] : columns.entries()) {
      const isInput = at < table.inputs.length;
      const message = faultOf(() => {
        const value = (isInput ? readInputCell : readOutputCell)(
          type,
          own[at] ?? null,
          conventions,
        );
        if (value !== undefined) row[name] = value;
        if (isInput && type === 'text') spellings.note(name, value, index + 1);
      });
      if (message) complain(message, name);
    }
    result.rows.push(row);
    result.numbers.push(index + 1);
    if (result.faults.length >= MOST_FAULTS) return result;
  }
  result.faults.push(...spellings.faults().slice(0, MOST_FAULTS));
  if (lines.length === 0) result.faults.push('There are no rows below the header.');
  return result;
}

interface Header {
  index: number;
  /** How many cells it has. */
  length: number;
  /** Where each of the table's columns lies in a row. */
  places: number[];
  found: number;
  faults: string[];
}

/** The header is the first row that names the most columns. */
function findHeader(columns: Column[], sheet: SheetCell[][]): Header {
  const candidates = sheet.slice(0, MOST_ROWS_ABOVE).map((cells, index) => {
    const texts = cells.map(textOf);
    const matches = columns.map(({ name }) => {
      const alike = [...texts.keys()].filter(
        (place) => folded(texts[place] ?? '') === folded(name),
      );
      // Two columns of the table may differ only in their spelling.
      const hasTwin = columns.some(
        (other) => other.name !== name && folded(other.name) === folded(name),
      );
      return hasTwin ? alike.filter((place) => texts[place] === name) : alike;
    });
    return {
      index,
      length: cells.length,
      matches,
      found: matches.filter((places) => places.length > 0).length,
    };
  });
  const [best] = candidates.toSorted((left, right) => right.found - left.found);
  const { index = 0, length = 0, matches = [], found = 0 } = best ?? {};
  const named = (isMeant: (count: number) => boolean) =>
    columns
      .flatMap(({ name }, at) => (isMeant(matches[at]?.length ?? 0) ? `"${name}"` : []))
      .join(', ');

  const faults = [];
  if (found === 0) {
    faults.push(`There is no header. One row must name the columns ${named(() => true)}.`);
  } else if (found < columns.length) {
    faults.push(`The header in row ${index + 1} lacks ${named((count) => count === 0)}.`);
  } else if (named((count) => count > 1)) {
    faults.push(
      `The header in row ${index + 1} has ${named((count) => count > 1)} more than once.`,
    );
  }
  return { index, length, places: matches.map(([place = -1]) => place), found, faults };
}

interface RowContext {
  /** The cells of the table's own columns. */
  own: SheetCell[];
  table: Columns;
  header: Header;
  /** How many cells the first row has. */
  usual: number | undefined;
  isLast: boolean;
}

function shapeFault(
  cells: SheetCell[],
  { own, table, header, usual, isLast }: RowContext,
): string | undefined {
  const beyond = cells.slice(header.length);
  if (!beyond.every(isBlank) || (beyond.length > 0 && cells.length !== usual)) {
    return `It has ${cells.length} cells, and the header has ${header.length}. Put quotes around a value that holds the separator.`;
  }
  if (isLast && TOTAL.test(textOf(cells.find((cell) => !isBlank(cell))))) {
    return 'This looks like a row of totals, and not like a rule. Remove it, or move it up if it is a rule.';
  }
  if (own.slice(table.inputs.length).every(isBlank)) {
    return `It has no output. If "${textOf(cells.find((cell) => !isBlank(cell))).slice(0, 50)}" is a note, move it above the header.`;
  }
  if (header.places.some((place) => place >= cells.length)) {
    return `It has only ${cells.length} cells, and the header has ${header.length}.`;
  }
  return undefined;
}

/** Finds a value that is spelt in two ways in one column, of which one would never match. */
class Spellings {
  private readonly seen = new Map<
    string,
    { column: string; rows: Map<string, number>; isMeant: boolean }
  >();

  note(column: string, cell: Json | undefined, row: number): void {
    for (const text of [cell].flat()) {
      if (typeof text !== 'string') continue;
      const key = `${column}\n${text.normalize('NFKC').toLowerCase().replace(/\.$/, '')}`;
      const known = this.seen.get(key) ?? {
        column,
        rows: new Map<string, number>(),
        isMeant: false,
      };
      // A cell that lists two spellings shows that the author wants both.
      known.isMeant ||= [...known.rows].some(([other, at]) => other !== text && at === row);
      if (!known.rows.has(text)) known.rows.set(text, row);
      this.seen.set(key, known);
    }
  }

  faults(): string[] {
    return [...this.seen.values()].flatMap(({ column, rows, isMeant }) => {
      const [first, second] = rows;
      if (!first || !second || isMeant) return [];
      return `Row ${second[1]}, column "${column}": "${second[0]}" is spelt "${first[0]}" in row ${first[1]}. Text must match exactly, so spell it in one way.`;
    });
  }
}
