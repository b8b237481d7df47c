import { parseNumber, type Json } from '@penstock/json';
import { Decimal } from 'decimal.js';
import { invalidValue, missingValue } from '../runtime/step-error';
import { describe } from '../values/describe';
import { asNumber, type JsonNumber } from '../values/numbers';
import { isShort } from './short-decimals';

/** No operand or result has more digits, or a larger exponent. */
export const MOST_DIGITS = 300;

/** Wide enough that no sum or product of two numbers in range is rounded. */
export const Exact = Decimal.clone({
  precision: 3 * MOST_DIGITS + 2,
  rounding: Decimal.ROUND_HALF_UP,
  toExpPos: MOST_DIGITS + 1,
});

/** A number that is being worked on. A double stands for the decimal that it prints as. */
export type Amount = Decimal | number;

/** `name` is what a message calls the value. */
export function toAmount(value: Json | undefined, name: string): Amount {
  if (isShort(value)) return value + 0;
  if (value === undefined || value === null) throw missingValue(name);
  const number = asNumber(value);
  if (number === undefined) throw invalidValue(`${name} is ${describe(value)}, not a number`);
  const text = String(number);
  // A short decimal string, as in "19.90", is held exactly by a double.
  if (typeof value === 'string' && text.length <= 15 && isShort(Number(text))) {
    return Number(text) + 0;
  }
  return inRange(new Exact(text), name);
}

export function isInRange(value: Decimal): boolean {
  return value.precision() <= MOST_DIGITS && Math.abs(value.e) <= MOST_DIGITS;
}

export function inRange(value: Decimal, name: string): Decimal {
  if (isInRange(value)) return value;
  throw invalidValue(`${name} has more than the ${MOST_DIGITS} digits that compute allows`);
}

export function toDecimal(value: Amount): Decimal {
  return typeof value === 'number' ? new Exact(String(value)) : value;
}

export function toJsonNumber(value: Amount): JsonNumber {
  return typeof value === 'number' ? value : parseNumber(value.toString());
}
