import { csvOf, readBlock, rowsOfCsv, tableOf, type Table } from '@penstock/graph';
import type { Json, JsonObject } from '@penstock/json';
import { parse } from 'csv-parse/browser/esm/sync';
import { listOf, objectOf, withMember } from '../forms/schema';
import { columnsOf } from './table-edits';

// Moving a table's rows to and from a spreadsheet. Each of these throws an error whose message says what is wrong.

const MOST_SHOWN_FAULTS = 5;

/** The first place of a block of cells. */
export interface Corner {
  row: number;
  column: number;
}

function wholeTable(config: JsonObject): Table {
  const table = tableOf({ type: 'decision-table', config });
  if (!table) throw new Error('Give each column its name and type first.');
  return table;
}

function soundRows({ rows, faults }: ReturnType<typeof rowsOfCsv>): Json[] {
  if (faults.length > 0) throw new Error(faults.slice(0, MOST_SHOWN_FAULTS).join('\n'));
  return rows;
}

export async function importRows(config: JsonObject, file: File): Promise<Json[]> {
  const bytes = await file.arrayBuffer();
  let text;
  try {
    text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Error(
      `${file.name} is not UTF-8 text. Save it as "CSV UTF-8", or copy its cells and paste them here.`,
    );
  }
  return soundRows(rowsOfCsv(text, wholeTable({ ...config, rows: [] }), parse));
}

/** Cells with the table's header replace all of its rows. Any others are written from the corner on. */
export function pasteRows(config: JsonObject, text: string, corner: Corner): Json[] {
  const columns = columnsOf(config);
  const whole = rowsOfCsv(text, wholeTable({ ...config, rows: [] }), parse);
  if (whole.columnsFound === columns.length) return soundRows(whole);

  const covered = columns.slice(corner.column);
  const lines = parse(text.replace(/\r?\n$/, ''), {
    delimiter: '\t',
    relax_column_count: true,
    relax_quotes: true,
  });
  const rows = [...listOf(config.rows)];
  for (const [line, cells] of readBlock(covered, lines).entries()) {
    const row = objectOf(rows[corner.row + line]);
    rows[corner.row + line] = cells.reduce<JsonObject>(
      (changed, cell, place) => withMember(changed, covered[place]?.name ?? '', cell),
      row,
    );
  }
  return rows;
}

export function exportRows(config: JsonObject): void {
  // The byte order mark makes Excel read the file as UTF-8.
  const file = new Blob(['\uFEFF', csvOf(wholeTable(config), ',')], { type: 'text/csv' });
  const link = Object.assign(document.createElement('a'), {
    href: URL.createObjectURL(file),
    download: 'table.csv',
  });
  link.click();
  URL.revokeObjectURL(link.href);
}
