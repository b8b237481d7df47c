import { isSchemaSerde, setDefaultSerde } from '@penstock/restate/sdk-internals';
import { plainFormat, serdeOf, type JsonFormat } from '@penstock/sdk/payloads';
import * as restate from '@restatedev/restate-sdk';

type Serde = restate.Serde<unknown>;

const plain = serdeOf(plainFormat);

/** The methods of a context that may take a name first, and a serde after it. */
const OF_VALUES = ['get', 'set', 'clear', 'promise', 'signal', 'awakeable', 'resolveAwakeable'];

/**
 * The serde for a value of a run: the one that its author has `given`, or else the run's own.
 * Restate's JSON serdes read with `JSON.parse`, which would round a long id.
 */
export function serdeFor<T>(
  given: restate.Serde<T> | undefined,
  own: restate.Serde<T>,
): restate.Serde<T> {
  if (!given || given instanceof restate.serde.JsonSerde) return own;
  if (!isSchemaSerde(given)) return given;
  return {
    serialize: (value) => given.serialize(value),
    deserialize: (bytes) => given.deserialize(plain.serialize(plain.deserialize(bytes))),
  };
}

/** Has a context's state, promises, awakeables and calls keep their values in the run's format. */
export function useFormat(context: restate.Context, format: JsonFormat, given: Serde | undefined) {
  const own = serdeOf(format);
  setDefaultSerde(context, serdeFor(given, own));
  for (const name of OF_VALUES) {
    const method = Reflect.get(context, name).bind(context);
    const adapted = (arg: unknown, index: number) => {
      if (isRestatesJsonSerde(arg)) return serdeFor(arg, own);
      return index === 0 ? nameOf(arg) : arg;
    };
    Reflect.set(context, name, (...args: unknown[]) => method(...args.map(adapted)));
  }
}

function isRestatesJsonSerde(value: unknown): value is Serde {
  return value instanceof restate.serde.JsonSerde || isSchemaSerde(value);
}

/** A long id is a bigint, and Restate's names and keys are strings. */
export function nameOf<Name>(name: Name): Name | string {
  return typeof name === 'bigint' ? String(name) : name;
}
