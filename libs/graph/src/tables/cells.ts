import { parseNumber, type Json } from '@penstock/json';
import { SyntaxFault } from '../paths/parse';
import { describe } from '../values/describe';
import { asDay } from '../values/instants';
import {
  asNumber,
  canonicalNumber,
  compareNumbers,
  isNumber,
  type JsonNumber,
} from '../values/numbers';
import { normalized } from '../values/text';
import type { ColumnType } from './schema';

/** A value as a column compares it. A date is the number of its day. */
export type Key = string | boolean | JsonNumber;

/** A place on the line of numbers: just before a value, or just after it. */
export interface Cut {
  value: JsonNumber;
  isAfter: boolean;
}

/** All that lies between two cuts. One that is left out is no bound. */
export interface Interval {
  from: Cut | undefined;
  to: Cut | undefined;
  /** It was written as a range or a comparison, and not as one value. */
  isRange: boolean;
}

/** What an input cell matches. It is `undefined` for "any". */
export type Cell = (string | boolean | Interval)[] | undefined;

export const KINDS: Record<ColumnType, string> = {
  text: 'text',
  number: 'a number',
  date: 'a date such as 2027-03-01',
  boolean: 'true or false',
};

export const COMPARISON = /^\s*([<>]=?)\s*(.+?)\s*$/s;
/** `]0..10[` is another way to write `(0..10)`. */
export const RANGE = /^\s*([[(\]])\s*(.+?)\s*\.\.\s*(.+?)\s*([\])[])\s*$/s;

/** Longer text is no range, and the patterns above need not look at it. */
export const LONGEST_RANGE = 1000;

export function isOrdered(type: ColumnType): type is 'number' | 'date' {
  return type === 'number' || type === 'date';
}

/** Gives `undefined` for a value of the wrong type. */
export function keyOf(type: ColumnType, value: Json): Key | undefined {
  if (isOrdered(type)) return orderedKeyOf(type, value);
  if (type === 'text') return typeof value === 'string' ? normalized(value) : undefined;
  return typeof value === 'boolean' ? value : undefined;
}

function orderedKeyOf(type: 'number' | 'date', value: Json): JsonNumber | undefined {
  if (type === 'date') return asDay(value);
  if (typeof value === 'number') return value;
  if (typeof value === 'string' && /^-?\d{1,9}(?:\.\d{1,6})?$/.test(value)) {
    return Number(value) + 0;
  }
  const number = asNumber(value);
  return number === undefined ? undefined : parseNumber(canonicalNumber(number));
}

/** Doubles keep the order of the numbers that they round, so only a tie needs the exact ones. */
export function compareKeys(left: JsonNumber, right: JsonNumber): number {
  return Number(left) - Number(right) || compareNumbers(left, right);
}

export function compareCuts(left: Cut, right: Cut): number {
  return compareKeys(left.value, right.value) || Number(left.isAfter) - Number(right.isAfter);
}

/** Reads an input cell, or throws a `SyntaxFault`. */
export function parseCell(type: ColumnType, written: Json | undefined): Cell {
  if (written === undefined || written === null) return undefined;
  const choices = Array.isArray(written) ? written : [written];
  if (choices.length === 0) {
    throw new SyntaxFault('An empty list matches nothing. For "any", leave the cell out.');
  }
  return choices.map((choice) => {
    if (isOrdered(type)) return parseInterval(type, choice);
    const key = keyOf(type, choice);
    if (typeof key === 'string' || typeof key === 'boolean') return key;
    throw wrongType(type, choice);
  });
}

/** Reads an output cell, or throws a `SyntaxFault`. */
export function parseOutput(type: ColumnType, written: Json | undefined): Json {
  if (written === undefined) throw new SyntaxFault('This is required. For no value, write null.');
  if (written === null) return null;
  const key = keyOf(type, written);
  if (key === undefined) throw wrongType(type, written);
  return type === 'number' && !isNumber(written) ? key : written;
}

function wrongType(type: ColumnType, written: Json): SyntaxFault {
  const needsQuotes = type === 'text' && (isNumber(written) || typeof written === 'boolean');
  const shown = written === null ? 'null' : describe(written);
  return new SyntaxFault(
    `${shown} is not ${KINDS[type]}.${needsQuotes ? ' Put it in quotes.' : ''}`,
  );
}

function parseInterval(type: 'number' | 'date', written: Json): Interval {
  const cut = (bound: Json, isAfter: boolean): Cut => {
    const value = orderedKeyOf(type, bound);
    if (value === undefined) {
      if (typeof bound !== 'string' || !bound.includes('..')) throw wrongType(type, bound);
      throw new SyntaxFault("Write a range in quotes and with its brackets, such as '[0..10)'.");
    }
    // No day lies between the end of one and the start of the next.
    return type === 'date' && isAfter
      ? { value: Number(value) + 1, isAfter: false }
      : { value, isAfter };
  };

  const text = typeof written === 'string' && written.length <= LONGEST_RANGE ? written : '';
  const [, sign, bound = ''] = COMPARISON.exec(text) ?? [];
  if (sign?.startsWith('<')) {
    return { from: undefined, to: cut(bound, sign === '<='), isRange: true };
  }
  if (sign) return { from: cut(bound, sign === '>'), to: undefined, isRange: true };

  const [, opening, low = '', high = '', closing] = RANGE.exec(text) ?? [];
  if (!opening) return { from: cut(written, false), to: cut(written, true), isRange: false };
  const [from, to] = [cut(low, opening !== '['), cut(high, closing === ']')];
  if (compareCuts(from, to) >= 0) throw new SyntaxFault(`The range ${text} is empty.`);
  return { from, to, isRange: true };
}
