export type Json = null | boolean | number | string | ExactNumber | Json[] | JsonObject;

export interface JsonObject {
  [member: string]: Json;
}

/**
 * Carries an exact number through the native parser and printer, as a string that starts with this.
 * It is random so that no payload can hold it, and starts with a rare sign to be quick to find.
 */
export const EXACT_MARK = `~exact-${crypto.getRandomValues(new Uint32Array(4)).join('-')}:`;

/** A number that a double cannot hold, kept as it was written. */
export class ExactNumber {
  constructor(readonly text: string) {}

  toJSON(): string {
    return EXACT_MARK + this.text;
  }

  toString(): string {
    return this.text;
  }
}

export function isJsonObject(value: unknown): value is JsonObject {
  return (
    typeof value === 'object' &&
    value !== null &&
    !Array.isArray(value) &&
    !(value instanceof ExactNumber)
  );
}

/** Reads a member that the object itself holds, so `constructor` is missing. */
export function ownMember<T>(object: Readonly<Record<string, T>>, name: string): T | undefined {
  return Object.hasOwn(object, name) ? object[name] : undefined;
}

/** What stands in the place of a secret, or of a value that an organization does not store. */
export const REDACTED = '[redacted]';
