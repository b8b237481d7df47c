import { ownMember, type Json } from '@penstock/json';
import type { ColumnType, Table } from '../tables/schema';
import { digitsOf, isNumber } from '../values/numbers';
import { FORMULA_START } from './cells';

/** A table's header and rows as the cells of a sheet. A spreadsheet takes none of them for a formula. */
export function writeRows(
  { inputs, outputs, rows }: Table,
  { decimalComma = false } = {},
): string[][] {
  const textOf = (type: ColumnType, cell: Json | undefined) =>
    type === 'number' && decimalComma ? withCommas(writeCell(type, cell)) : writeCell(type, cell);
  const columns = [...inputs, ...outputs];
  return [
    columns.map(({ name }) => asText(name)),
    ...rows.map((row) => columns.map(({ name, type }) => textOf(type, ownMember(row, name)))),
  ];
}

function writeCell(type: ColumnType, cell: Json | undefined): string {
  if (Array.isArray(cell)) return cell.map((choice) => writeCell(type, choice)).join('|');
  if (isNumber(cell)) return digitsOf(cell);
  if (typeof cell !== 'string') return typeof cell === 'boolean' ? String(cell) : '';
  return type === 'text' ? asText(cell) : cell;
}

function asText(text: string): string {
  return FORMULA_START.test(text) ? `'${text}` : text;
}

/** A fourth place keeps 1,125 from being read two ways. */
function withCommas(text: string): string {
  return text.replace(
    /(?<=\d)\.(\d+)/g,
    (_, places: string) => `,${places}${places.length === 3 ? '0' : ''}`,
  );
}
