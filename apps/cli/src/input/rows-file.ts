import { readRows, reviewTable, rowsOfCsv, type Table } from '@penstock/graph';
import type { JsonObject } from '@penstock/json';
import { parse } from 'csv-parse/sync';
import { MalformedError, readText } from './files';

export interface RowsFile {
  rows: JsonObject[];
  faults: string[];
  /** Unset for a workbook. */
  delimiter?: string;
}

/** Reads a table's rows from a CSV or .xlsx file. Its faults name the rows as a spreadsheet numbers them. */
export async function readRowsFile(path: string, table: Table): Promise<RowsFile> {
  if (/\.(?:xls|xlsb|ods|numbers)$/i.test(path)) {
    throw new MalformedError(`${path} must be saved as CSV or as .xlsx.`);
  }
  const read = /\.xls[xm]$/i.test(path)
    ? await rowsOfWorkbook(path, table)
    : rowsOfCsv(await readText(path), table, parse);
  const { rows, numbers, faults } = read;
  if (faults.length === 0) {
    reviewTable(
      { ...table, rows },
      {
        nameOf: (row) => `row ${numbers[row]}`,
        refuse(message, [, row, column] = []) {
          faults.push(
            column === undefined
              ? message
              : `Row ${numbers[Number(row)]}, column "${String(column)}": ${message}`,
          );
        },
      },
    );
  }
  return read;
}

/** The sheet is the one whose header names the table's columns. */
async function rowsOfWorkbook(path: string, table: Table) {
  const { readWorkbook } = await import('./workbook');
  const sheets = (await readWorkbook(path)).map(({ name, cells }) => ({
    name,
    ...readRows(table, cells),
  }));
  const [best = { name: '', ...readRows(table, []) }, second] = sheets.toSorted(
    (left, right) => right.columnsFound - left.columnsFound,
  );
  if (second?.columnsFound === table.inputs.length + table.outputs.length) {
    best.faults = [
      `The sheets "${best.name}" and "${second.name}" both have the table's columns. Hide or remove one.`,
    ];
  }
  return best;
}
