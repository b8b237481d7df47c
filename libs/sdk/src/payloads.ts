import { LosslessJson, parsePlain } from '@penstock/json';
import { TerminalError, type Serde } from '@restatedev/restate-sdk';

/** How a run's values are read from JSON, and printed as JSON. */
export interface JsonFormat {
  parse(text: string): unknown;
  /** For a value that leaves the run. */
  print(value: unknown): string;
  /** For a value that code will read back, such as a step's result. */
  printToKeep(value: unknown): string;
}

const withBigIntsAsStrings = (value: unknown) =>
  JSON.stringify(value, (_, member) => (typeof member === 'bigint' ? String(member) : member));

/**
 * An integer past 2^53 is a string of its digits, and any other number is the nearest double.
 * Restate compares a replay's state and calls with the journal byte by byte, so a run whose
 * identity lacks `hasExactNumbers` keeps this format to its end.
 */
export const plainFormat: JsonFormat = {
  parse: parsePlain,
  print: withBigIntsAsStrings,
  printToKeep: withBigIntsAsStrings,
};

/**
 * The format for the body of a step. A replay skips the body, so what is read there must not change
 * how the rest of the run prints its values.
 */
export function formatOfStep(run: JsonFormat): JsonFormat {
  return run instanceof LosslessJson ? new LosslessJson(run) : run;
}

/** Gives no text for `undefined`. Trying again would not help a value that has no JSON. */
export function printed(print: (value: unknown) => string, value: unknown, what: string): string {
  try {
    return (value === undefined ? undefined : print(value)) ?? '';
  } catch (error) {
    throw new TerminalError(`${what} cannot be written as JSON: ${String(error)}`);
  }
}

const decoder = new TextDecoder();

/** How a handler's values are kept, unless its author gives a serde. */
export function serdeOf<T = unknown>(
  format: JsonFormat,
  how: 'print' | 'printToKeep' = 'printToKeep',
): Serde<T> {
  return {
    contentType: 'application/json',
    serialize: (value) => Buffer.from(printed((each) => format[how](each), value, 'The value')),
    deserialize: (bytes) =>
      // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the caller names the type
      (bytes.length === 0 ? undefined : format.parse(decoder.decode(bytes))) as T,
  };
}

/** A step's result is written as its body has read it, and read again as a value of the run. */
export function stepSerde<T>(step: JsonFormat, run: JsonFormat): Serde<T> {
  const reader = serdeOf<T>(run);
  return { ...serdeOf<T>(step), deserialize: (bytes) => reader.deserialize(bytes) };
}

/**
 * Payloads hold bigints, on which `JSON.stringify` would throw. With this it writes a string of the
 * digits, which no reader rounds.
 */
export function provideBigIntToJson(): void {
  if ('toJSON' in BigInt.prototype) return;
  // oxlint-disable-next-line no-extend-native -- the language leaves this hook for programs to fill
  Object.defineProperty(BigInt.prototype, 'toJSON', {
    configurable: true,
    writable: true,
    value(this: bigint) {
      return this.toString();
    },
  });
}
