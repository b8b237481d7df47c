import type { Json } from '@penstock/json';
import { SyntaxFault } from '../paths/parse';
import { COMPARISON, isOrdered, KINDS, LONGEST_RANGE, RANGE } from '../tables/cells';
import type { ColumnType } from '../tables/schema';
import { digitsOf } from '../values/numbers';
import { normalized } from '../values/text';
import { dateOrderOf, readDate, type DateOrder } from './dates';
import { decimalMarkOf, readNumber, type DecimalPoint } from './numbers';

/** What a spreadsheet holds in a cell. Only a workbook has other values than text. */
export type SheetCell = string | number | boolean | Date | null;

/** How a whole sheet writes its values, as far as it shows that. */
export interface Conventions {
  point: DecimalPoint;
  dateOrder: DateOrder | undefined;
}

const ERROR_VALUE = /^#(?:[A-ZÀ-Ý][A-ZÀ-Ý/0_]*[!?]|N\/[AD]|NV|##+)$/;

/** A spreadsheet would take text that starts so for a formula. An apostrophe before it keeps it text. */
export const FORMULA_START = /^'*[=+\-@]/;

const TRUTH = new Map([
  ...['true', 'yes', '1', 'verdadeiro', 'verdadero', 'wahr', 'vrai', 'vero'].map(
    (word) => [word, true] as const,
  ),
  ...['false', 'no', '0', 'falso', 'falsch', 'faux'].map((word) => [word, false] as const),
]);

export function isBlank(cell: SheetCell | undefined): boolean {
  return cell === undefined || cell === null || (typeof cell === 'string' && cell.trim() === '');
}

/** Splits a choice such as `[0..10)` into its bounds, and gives a way to put it together again. */
function boundsOf(choice: string): { bounds: string[]; around?: (bounds: string[]) => string } {
  if (choice.length > LONGEST_RANGE) return { bounds: [] };
  const plain = choice.normalize('NFKC').replace('≤', '<=').replace('≥', '>=');
  const [, sign, bound = ''] = COMPARISON.exec(plain) ?? [];
  if (sign) return { bounds: [bound], around: ([only]) => `${sign} ${only}` };
  const [, opening, low = '', high = '', closing] = RANGE.exec(plain) ?? [];
  if (opening) {
    return { bounds: [low, high], around: (both) => opening + both.join('..') + closing };
  }
  return { bounds: [choice] };
}

const choicesIn = (text: string) => text.split('|').map((choice) => choice.trim());

/** `presumesPoint` says that nothing about the file itself hints at a decimal comma. */
export function conventionsOf(
  cells: Record<'number' | 'date', SheetCell[]>,
  presumesPoint: boolean,
): Conventions {
  const shownBy = <T>(all: SheetCell[], show: (text: string) => T | undefined) => {
    const texts = [...new Set(all)].flatMap((cell) =>
      typeof cell === 'string' ? choicesIn(cell) : [],
    );
    return new Set(
      texts.flatMap((text) => boundsOf(text).bounds).flatMap((text) => show(text) ?? []),
    );
  };
  const [marks, orders] = [shownBy(cells.number, decimalMarkOf), shownBy(cells.date, dateOrderOf)];
  const presumed = presumesPoint ? 'likely' : 'unknown';
  return {
    point: marks.has(',') ? 'unknown' : marks.has('.') ? 'shown' : presumed,
    dateOrder: orders.size === 1 ? [...orders][0] : undefined,
  };
}

/** Reads a cell of an input column. It gives `undefined` for "any", or throws a `SyntaxFault`. */
export function readInputCell(
  type: ColumnType,
  cell: SheetCell,
  conventions: Conventions,
): Json | undefined {
  if (isBlank(cell)) return undefined;
  if (typeof cell !== 'string') return readValue(type, cell, conventions);
  if (/^[-*–—]$/.test(cell.trim())) {
    throw new SyntaxFault(
      `"${cell.trim()}" could be a value, or could mean "any". For "any", leave the cell empty.`,
    );
  }
  if (/[\t\r\n]/.test(cell.trim())) {
    throw new SyntaxFault('The cell has a line break or a tab in it. Write a list like SP|RJ.');
  }
  const choices = choicesIn(cell).map((choice) => {
    if (choice === '') throw new SyntaxFault(`"${cell}" has nothing on one side of a "|".`);
    const { bounds, around } = isOrdered(type) ? boundsOf(choice) : { bounds: [] };
    if (!around) return readValue(type, choice, conventions);
    const read = (bound: string) =>
      type === 'date'
        ? readDate(bound, conventions.dateOrder)
        : digitsOf(readNumber(bound, conventions.point));
    return around(bounds.map(read));
  });
  return choices.length === 1 ? choices[0] : choices;
}

/** Reads a cell of an output column, or throws a `SyntaxFault`. */
export function readOutputCell(type: ColumnType, cell: SheetCell, conventions: Conventions): Json {
  if (!isBlank(cell)) return readValue(type, cell, conventions);
  if (type === 'text') return '';
  throw new SyntaxFault(`The cell is empty. It needs ${KINDS[type]}.`);
}

function readValue(type: ColumnType, cell: SheetCell, { point, dateOrder }: Conventions): Json {
  if (cell instanceof Date && type !== 'date') {
    throw new SyntaxFault(
      `The spreadsheet has made a date of this cell, which should be ${KINDS[type]}.`,
    );
  }
  const text = textOf(cell);
  if (ERROR_VALUE.test(text)) {
    throw new SyntaxFault(`The cell has the spreadsheet's error ${text}.`);
  }
  if (/(?![\t\r\n])\p{Cc}/u.test(text)) {
    throw new SyntaxFault('The cell has a control character in it.');
  }
  if (type === 'text') {
    return normalized(
      text.startsWith("'") && FORMULA_START.test(text) ? text.slice(1) : text,
    ).replace(/\r\n?/g, '\n');
  }
  if (text.length > LONGEST_RANGE) {
    throw new SyntaxFault(`The cell is too long to be ${KINDS[type]}.`);
  }
  if (type === 'number') return readNumber(text, typeof cell === 'number' ? 'shown' : point);
  if (type === 'date') return readDate(text, dateOrder);
  const truth = TRUTH.get(text.normalize('NFKC').toLowerCase());
  if (truth === undefined) throw new SyntaxFault(`"${text}" is not true or false.`);
  return truth;
}

export function textOf(cell: SheetCell | undefined): string {
  if (cell instanceof Date) return cell.toJSON() ?? '';
  // A spreadsheet shows 15 digits, and what lies behind them is the noise of binary fractions.
  if (typeof cell === 'number') {
    return digitsOf(Number.isInteger(cell) ? cell : Number(cell.toPrecision(15)));
  }
  return String(cell ?? '').trim();
}

/** Reads a cell that someone has typed. Text that is no such cell stays as it is, for the save's check to explain. */
export function readTypedCell(type: ColumnType, text: string, isInput: boolean): Json | undefined {
  try {
    return (isInput ? readInputCell : readOutputCell)(type, text, {
      point: 'shown',
      dateOrder: undefined,
    });
  } catch (error) {
    if (!(error instanceof SyntaxFault)) throw error;
    return text || undefined;
  }
}

/** Reads cells that were copied from a spreadsheet. One that is faulty or ambiguous is refused, by a `SyntaxFault`. */
export function readBlock(columns: { type: ColumnType; isInput: boolean }[], lines: string[][]) {
  const cellsOf = (wanted: ColumnType) =>
    lines.flatMap((cells) => cells.filter((_, place) => columns[place]?.type === wanted));
  const conventions = conventionsOf({ number: cellsOf('number'), date: cellsOf('date') }, false);
  return lines.map((cells) =>
    cells.map((cell, place) => {
      const column = columns[place];
      if (!column) throw new SyntaxFault('The cells reach past the last column.');
      return (column.isInput ? readInputCell : readOutputCell)(column.type, cell, conventions);
    }),
  );
}
