import * as restate from '@restatedev/restate-sdk';
import { z } from 'zod';
import type { Kind } from './define';

// All that Penstock knows of Restate's SDK beyond its public types. Its version is pinned for this.

/** The SDK's `HandlerKind` of a handler that runs beside others of its key. */
const SHARED = 2;

const HANDLER = Object.getOwnPropertySymbols(restate.handlers.handler({}, async () => {})).find(
  ({ description }) => description === 'Handler',
);

export type HandlerOptions = restate.ObjectHandlerOpts<unknown, unknown>;

export interface Handler {
  name: string;
  shared: boolean;
  options: HandlerOptions;
  /** As the author's module holds it. */
  declared: object;
  call(context: restate.Context, input: unknown): Promise<unknown>;
}

export interface Pipeline {
  name: string;
  kind: Kind;
  options: restate.WorkflowOptions;
  handlers: Handler[];
}

/** Takes a definition apart. One that another copy of the SDK has made is `foreign`. */
export function pipelineIn(value: unknown): Pipeline | 'foreign' | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  const kind = (['service', 'workflow', 'object'] as const).find((each) =>
    Reflect.get(value, each),
  );
  const name: unknown = Reflect.get(value, 'name');
  if (!kind || typeof name !== 'string' || !HANDLER) return undefined;

  const routes: Record<string, object> = Reflect.get(value, kind);
  const handlers: Handler[] = [];
  for (const [route, declared] of Object.entries(routes)) {
    if (typeof declared !== 'function') return undefined;
    const wrapper = Reflect.get(declared, HANDLER);
    if (!wrapper) return 'foreign';
    handlers.push({
      name: route,
      shared: wrapper.kind === SHARED,
      options: wrapper.options ?? {},
      declared,
      call: (context, input) => wrapper.handler.call(routes, context, input),
    });
  }
  return { name, kind, options: Reflect.get(value, 'options') ?? {}, handlers };
}

/**
 * Calls the listener if the promise fails once someone awaits it. This does not itself make the SDK
 * wait.
 */
export function onFailure(
  promise: restate.RestatePromise<unknown>,
  listener: (error: Error) => void,
) {
  const settled: Promise<unknown> = Reflect.get(promise, 'publicPromise').call(promise);
  settled.catch(listener);
}

/** The same for a success. */
export function onSuccess<T>(promise: Promise<T>, listener: (value: T) => void): void {
  const settled: Promise<T> | undefined = Reflect.get(promise, 'publicPromise')?.call(promise);
  settled?.then(listener, () => {});
}

/**
 * Gives the promise that `next` makes of another's result. Unlike an async function's promise, it can be
 * passed to `RestatePromise.all` and `race`. The SDK hands over one result at a time, in the order of
 * the journal, so the entries that `next` adds have the same order in every replay.
 */
export function flatMap<T, U>(
  first: restate.RestatePromise<T>,
  next: (value: T) => restate.RestatePromise<U>,
): restate.RestatePromise<U> {
  const chained = first.map((value, failure): U => {
    if (failure) throw failure;
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- with no failure, it is the result
    const second = next(value as T);
    // A mapped promise waits for whatever is its `inner` one.
    Reflect.set(chained, 'inner', second);
    return Reflect.get(second, 'publicPromise').call(second);
  });
  return chained;
}

/** The SDK's own generator, from another seed. */
export function reseed(context: restate.Context, seed: bigint): void {
  context.rand = Reflect.construct(context.rand.constructor, [seed]);
}

export function isProcessing(context: restate.Context): boolean {
  return Reflect.get(context, 'isProcessing').call(context);
}

/**
 * The SDK shares one default serde among all runs of a handler, and each of our runs needs its own.
 */
export function setDefaultSerde(context: restate.Context, serde: restate.Serde<unknown>): void {
  Reflect.set(context, 'defaultSerde', serde);
}

const SCHEMA_SERDE = restate.serde.schema(z.unknown()).constructor;

/** Whether `restate.serde.schema` has made it. */
export function isSchemaSerde(value: unknown): boolean {
  return value instanceof SCHEMA_SERDE;
}

/**
 * Sets the codec of one run. The SDK takes only one for a whole endpoint, and stops comparing
 * payloads on replay if it is given one that way.
 */
export function setJournalCodec(context: restate.Context, codec: restate.JournalValueCodec): void {
  Reflect.set(context, 'journalValueCodec', codec);
}
