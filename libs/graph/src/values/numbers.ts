import { ExactNumber, type Json } from '@penstock/json';
import { Decimal } from 'decimal.js';

const DECIMAL_STRING = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)$/;

export type JsonNumber = number | ExactNumber;

export function isNumber(value: unknown): value is JsonNumber {
  return typeof value === 'number' || value instanceof ExactNumber;
}

/** The number that a value counts as: a JSON number, or a decimal string such as `" 007.50 "`. */
export function asNumber(value: Json | undefined): JsonNumber | undefined {
  if (isNumber(value)) return value;
  if (typeof value !== 'string') return undefined;
  const text = value.trim();
  return DECIMAL_STRING.test(text) ? new ExactNumber(text) : undefined;
}

/** Negative, zero or positive, exactly. */
export function compareNumbers(left: JsonNumber, right: JsonNumber): number {
  if (typeof left === 'number' && typeof right === 'number') return left - right;
  return new Decimal(String(left)).comparedTo(String(right));
}

/** One spelling for all the ways to write a number. Decimal.js prints as JavaScript does. */
export function canonicalNumber(value: JsonNumber): string {
  return typeof value === 'number' ? String(value) : new Decimal(value.text).toString();
}

/** A number in plain digits, unless its exponent would make those absurdly long. */
export function digitsOf(value: JsonNumber): string {
  const text = String(value);
  return /e[+-]?\d{1,3}$/i.test(text) ? new Decimal(text).toFixed() : text;
}
