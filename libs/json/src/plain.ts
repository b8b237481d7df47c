import { parseJson } from './parse';
import { unmarked } from './print';
import { ExactNumber, isJsonObject, type Json } from './value';

// For users' own code, which should meet nothing but JavaScript's own values.

/** Prints as `JSON.stringify` does, and a bigint as its digits. */
export function printPlain(value: unknown): string {
  const withBigInts = (_: string, member: unknown) =>
    typeof member === 'bigint' ? new ExactNumber(String(member)).toJSON() : member;
  return unmarked(JSON.stringify(value, withBigInts) ?? 'null');
}

/**
 * Parses as `JSON.parse` does, but an integer that a double cannot hold is a string of its digits.
 */
export function parsePlain(text: string): unknown {
  return plain(parseJson(text));
}

function plain(value: Json): unknown {
  if (value instanceof ExactNumber) {
    const number = Number(value.text);
    return /^-?\d+$/.test(value.text) && !Number.isSafeInteger(number) ? value.text : number;
  }
  if (Array.isArray(value)) return value.map(plain);
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, plain(member)]));
}
