import type { SheetCell } from '@penstock/graph';
import { readXlsx, type Cell, type Sheet } from 'hucre/xlsx';
import { MalformedError, readBytes } from './files';

/** The cells of each visible sheet of an .xlsx file. */
export async function readWorkbook(
  path: string,
): Promise<{ name: string; cells: SheetCell[][] }[]> {
  const { sheets } = await readXlsx(await readBytes(path), { readStyles: true }).catch(
    (error: Error) => {
      throw new MalformedError(
        `${path} is not a workbook that can be read (${error.message}). Save it as .xlsx, with no password.`,
      );
    },
  );
  return sheets.flatMap((sheet) =>
    sheet.hidden || sheet.veryHidden ? [] : { name: sheet.name, cells: cellsOf(sheet) },
  );
}

function cellsOf({ rows, cells, merges = [] }: Sheet): SheetCell[][] {
  const width = rows.reduce((most, row) => Math.max(most, row.length), 0);
  const grid = Array.from(rows, (row, top) =>
    Array.from({ length: width }, (_, left) =>
      shown(row[left] ?? null, cells?.get(`${top},${left}`)),
    ),
  );
  // Only the first of some merged cells has their value, and an empty cell would mean "any".
  for (const { startRow, startCol, endRow, endCol } of merges) {
    for (const row of grid.slice(startRow, endRow + 1)) {
      row.fill(grid[startRow]?.[startCol] ?? null, startCol, endCol + 1);
    }
  }
  return grid;
}

function shown(value: SheetCell, cell: Cell | undefined): SheetCell {
  // A program that writes workbooks may leave its formulas to be worked out when the file is opened.
  if (value === null && cell?.formula !== undefined) return '#UNCALCULATED!';
  // A postcode is often a number whose format gives it back its leading zeros.
  const format = cell?.style?.numFmt?.replace(/["\\]/g, '') ?? '';
  if (
    typeof value !== 'number' ||
    !Number.isInteger(value) ||
    value < 0 ||
    !/^00[0-]*$/.test(format)
  ) {
    return value;
  }
  const digits = String(value).padStart(format.replaceAll('-', '').length, '0').split('');
  const tail = format
    .split('')
    .toReversed()
    .map((mark) => (mark === '0' ? digits.pop() : mark));
  return digits.join('') + tail.toReversed().join('');
}
