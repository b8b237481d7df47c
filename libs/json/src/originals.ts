import { ExactNumber, type Json } from './value';

// JavaScript has no type for a number such as 12345678901234567.89, so users' code gets a stand-in.
// The object or list that holds a stand-in remembers the original, which is printed in its place.

interface Original {
  standIn: unknown;
  text: string;
}

const originals = new WeakMap<object, Map<string, Original>>();

/** A number in a document, with the name or the index that it stands under. */
export type NumberVisitor = (number: number | ExactNumber, name: string) => unknown;

/** Replaces each number in place by what `convert` gives, and remembers those that this changes. */
export function convertNumbers(document: Json, convert: NumberVisitor): unknown {
  const root = { '': document };
  const pending: object[] = [root];
  for (const holder of pending) {
    for (const [name, member] of Object.entries(holder)) {
      if (typeof member === 'number' || member instanceof ExactNumber) {
        const standIn = convert(member, name);
        if (standIn === member) continue;
        Reflect.set(holder, name, standIn);
        if (!hasLostDigits(member, standIn)) continue;
        const known = originals.get(holder) ?? new Map<string, Original>();
        originals.set(holder, known.set(name, { standIn, text: String(member) }));
      } else if (typeof member === 'object' && member !== null) {
        pending.push(member);
      }
    }
  }
  return root[''];
}

/** A bigint has all its digits, and so has the double 12345678901234568 of `12345678901234568.0`. */
export function hasLostDigits(number: number | ExactNumber, standIn: unknown): boolean {
  if (typeof standIn === 'bigint' || typeof number === 'number') return false;
  return typeof standIn !== 'number' || number.text !== `${standIn}.0`;
}

/** The number that a member was read as, unless the member has been changed since. */
export function originalOf(holder: object, name: string, member: unknown): string | undefined {
  const original = originals.get(holder)?.get(name);
  return original && Object.is(original.standIn, member) ? original.text : undefined;
}

/** Has a copy of a document, such as the one that a schema makes, remember the same originals. */
export function copyOriginals(document: unknown, copy: unknown): void {
  if (typeof document !== 'object' || typeof copy !== 'object') return;
  if (!document || !copy || document === copy) return;
  const known = originals.get(document);
  if (known) originals.set(copy, known);
  for (const [name, member] of Object.entries(document)) {
    if (Object.hasOwn(copy, name)) copyOriginals(member, Reflect.get(copy, name));
  }
}
