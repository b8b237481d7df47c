import { SyntaxFault } from '../paths/parse';
import { asDay } from '../values/instants';

export type DateOrder = 'day first' | 'month first';

/** A spreadsheet may show a date with its midnight. */
const MIDNIGHT = /[T ]0?0:00(?::00(?:\.0+)?)?Z?$/;

function partsOf(text: string) {
  const plain = text.normalize('NFKC').replace(MIDNIGHT, '');
  const [, first = '', mark = '', second = '', third = ''] =
    /^(\d{1,4})([-/.])(\d{1,2})\2(\d{1,4})$/.exec(plain) ?? [];
  return { first, mark, second, third };
}

/** The order that a date shows beyond doubt, as 31/01/2027 does. */
export function dateOrderOf(text: string): DateOrder | undefined {
  const { first, mark, second, third } = partsOf(text);
  if (third.length !== 4) return undefined;
  if (Number(second) > 12) return 'month first';
  return Number(first) > 12 || mark === '.' ? 'day first' : undefined;
}

/** Reads a date as a spreadsheet shows it, or throws a `SyntaxFault`. `order` is what the file's dates show. */
export function readDate(text: string, order: DateOrder | undefined): string {
  const { first, second, third } = partsOf(text);
  let parts = [first, second, third];
  if (third.length === 4) {
    if (!order && Number(first) !== Number(second)) {
      throw new SyntaxFault(
        `"${text}" could have its day or its month first. Write it like 2027-03-01.`,
      );
    }
    parts = order === 'month first' ? [third, first, second] : [third, second, first];
  }
  const date = parts.map((part) => part.padStart(2, '0')).join('-');
  if (asDay(date) === undefined) {
    throw new SyntaxFault(`"${text}" is not a date. Write it like 2027-03-01.`);
  }
  return date;
}
