import type { Options } from 'csv-parse';
import type { Table } from '../tables/schema';
import { readRows } from './read';
import { writeRows } from './write';

const DELIMITERS = [',', ';', '\t'];

/** csv-parse's own function, of which Node and browsers have different builds. */
export type ParseCsv = (text: string, options: Options) => string[][];

/** The delimiter is the one with which the header names the table's columns. */
export function rowsOfCsv(text: string, table: Table, parse: ParseCsv) {
  let best = { ...readRows(table, []), delimiter: ',' };
  for (const delimiter of DELIMITERS) {
    const options = {
      delimiter,
      record_delimiter: ['\r\n', '\n', '\r'],
      relax_column_count: true,
      relax_quotes: true,
      ltrim: delimiter !== '\t',
    };
    try {
      const read = readRows(table, parse(text, options), { presumesPoint: delimiter === ',' });
      if (read.columnsFound > best.columnsFound) best = { ...read, delimiter };
      if (best.faults.length === 0) break;
    } catch (error) {
      if (!(error instanceof Error && 'code' in error)) throw error;
      if (best.columnsFound === 0) best.faults = [`This is not valid CSV. ${error.message}.`];
    }
  }
  return best;
}

/** Where semicolons part the cells, spreadsheets expect a decimal comma. */
export function csvOf(table: Table, delimiter: string): string {
  const quoted = (cell: string) =>
    cell.includes(delimiter) || /[";\t\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell;
  const lines = writeRows(table, { decimalComma: delimiter === ';' }).map((cells) =>
    cells.map(quoted).join(delimiter),
  );
  return `${lines.join('\n')}\n`;
}
