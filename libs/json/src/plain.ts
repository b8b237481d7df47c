import { convertNumbers, originalOf } from './originals';
import { parseJson } from './parse';
import { unmarked } from './print';
import { ExactNumber } from './value';

// For users' own code, which should meet nothing but JavaScript's own values.

/**
 * Prints as `JSON.stringify` does, but a bigint as its digits, and a number that has been read from
 * JSON as it was written there. `textOf` may spell any other number.
 */
export function printPlain(
  value: unknown,
  textOf?: (number: number, name: string) => string | undefined,
): string {
  function withOriginals(this: object, name: string, member: unknown) {
    // A bigint's own `toJSON`, where there is one, has turned it into a string by now.
    const given = typeof member === 'string' ? Reflect.get(this, name) : member;
    const text =
      typeof given === 'bigint'
        ? String(given)
        : (originalOf(this, name, member) ??
          (typeof member === 'number' ? textOf?.(member, name) : undefined));
    return text === undefined ? member : new ExactNumber(text).toJSON();
  }
  return unmarked(JSON.stringify(value, withOriginals) ?? 'null');
}

/**
 * Parses as `JSON.parse` does, but an integer that a double cannot hold is a string of its digits.
 */
export function parsePlain(text: string): unknown {
  return convertNumbers(parseJson(text), (number) => {
    if (typeof number === 'number') return number;
    return isLongInteger(number) ? number.text : Number(number.text);
  });
}

/** Whether it is written as an integer, and lies past 2^53, where doubles begin to leave some out. */
export function isLongInteger(number: number | ExactNumber): boolean {
  const text = String(number);
  return text.length > 15 && /^-?\d+$/.test(text) && !Number.isSafeInteger(Number(text));
}
