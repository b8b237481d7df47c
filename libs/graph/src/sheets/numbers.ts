import type { Decimal } from 'decimal.js';
import { Exact, isInRange, toJsonNumber } from '../arithmetic/amounts';
import { SyntaxFault } from '../paths/parse';
import type { JsonNumber } from '../values/numbers';

/** A currency's sign, as in "R$ 12,50" or "12,50 €". */
const CURRENCY = /^([+-]?)[A-Z]{0,2}\p{Sc} ?| ?\p{Sc}$/u;

/** With a comma, such a number is a thousand and more in one country, and just over one in another. */
const TWO_WAYS = /^[1-9]\d{0,2}[.,]\d{3}$/;

const WITH_POINT = /^(?:\d*|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d{0,2}(?:[ '’]\d{3})+)(?:\.\d+)?$/;
const WITH_COMMA = /^(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+|[1-9]\d{0,2}(?:[ '’]\d{3})+)(?:,\d+)?$/;

function partsOf(text: string) {
  const plain = text.normalize('NFKC').replace(/[−–]/g, '-').replace(CURRENCY, '$1');
  const match =
    /^(?<sign>[+-]?)(?<digits>[\d.,'’ ]*\d)(?<exponent>e[+-]?\d{1,3})?(?<percent> ?%)?$/i.exec(
      plain,
    );
  const { sign = '', digits = '', exponent = '', percent = '' } = match?.groups ?? {};
  return { sign, digits, exponent, isPercent: percent !== '' };
}

/** The decimal mark that a number shows beyond doubt, if it shows one. */
export function decimalMarkOf(text: string): '.' | ',' | undefined {
  const { digits, exponent } = partsOf(text);
  if (TWO_WAYS.test(digits) && !exponent) return undefined;
  const [point, comma] = [WITH_POINT.test(digits), WITH_COMMA.test(digits)];
  if (point === comma) return undefined;
  return point ? '.' : ',';
}

/** How sure it is that a sheet's decimal mark is the point. */
export type DecimalPoint = 'shown' | 'likely' | 'unknown';

/**
 * Reads a number as a spreadsheet shows it, or throws a `SyntaxFault`. `1,250` is never taken, and
 * `1.250` only where other numbers show the decimal point.
 */
export function readNumber(text: string, point: DecimalPoint): JsonNumber {
  const { sign, digits, exponent, isPercent } = partsOf(text);
  // A plain fraction has no zero at its end, and money has no three places.
  const usesPoint = point === 'shown' || (point === 'likely' && !/0$|\p{Sc}/u.test(text));
  if (TWO_WAYS.test(digits) && !exponent && !(usesPoint && digits.includes('.'))) {
    const [whole, fraction] = [digits.replace(/\D/, ''), `${digits}0`];
    throw new SyntaxFault(
      `"${text}" could be read two ways. Write ${whole} for the whole number, or ${fraction} for the fraction.`,
    );
  }
  const isWithComma = decimalMarkOf(text) === ',';
  if (digits !== '' && (isWithComma || WITH_POINT.test(digits))) {
    const plain = isWithComma
      ? digits.replace(/[^\d,]/g, '').replace(',', '.')
      : digits.replace(/[^\d.]/g, '');
    const number = new Exact(sign + plain + exponent).times(isPercent ? '0.01' : 1);
    if (isInRange(number)) return toJsonNumber(withoutNoise(number));
  }
  const [, low, high] = /^(\d+) ?[-–] ?(\d+)$/.exec(text) ?? [];
  const advice = high ? `Write a range like [${low}..${high}].` : 'Write it like 1250.5 or -3.';
  throw new SyntaxFault(`"${text}" is not a number. ${advice}`);
}

/** Programs write 0.07 as 0.07000000000000001, which a spreadsheet shows and uses as 0.07. */
function withoutNoise(number: Decimal): Decimal {
  const shown = number.toSignificantDigits(15);
  return !number.isInteger() && number.precision() <= 17 && shown.precision() <= 10
    ? shown
    : number;
}
