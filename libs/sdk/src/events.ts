import { TerminalError, type Context, type RestatePromise } from '@restatedev/restate-sdk';
import { z } from 'zod';
import { hostOf } from './host';
import { payloadJson } from './json';
import { fitting } from './values';

/**
 * The payloads of events, by name. Add your own, so that `emitEvent` types them by name too:
 *
 * ```ts
 * declare module 'penstock/sdk' {
 *   interface Events { RefundPaid: { orderId: string } }
 * }
 * ```
 */
export interface Events {
  /** Fires the trigger `order.post`. */
  OrderConfirmed: { order?: object; [member: string]: unknown };
}

const anyPayload = z.record(z.string(), z.unknown());

const BUILT_IN = new Map([['OrderConfirmed', z.looseObject({ order: anyPayload.optional() })]]);

/** An event that a feature declares. */
export interface EventDefinition<Schema extends z.ZodType = z.ZodType> {
  readonly kind: 'penstock.event';
  readonly name: string;
  readonly schema: Schema;
}

/**
 * Declares an event. Exported from a `*.events.ts` file, it holds for the whole feature, also where
 * the event is emitted by its name.
 */
export function defineEvent<Schema extends z.ZodType>(
  name: string,
  schema: Schema,
): EventDefinition<Schema> {
  return { kind: 'penstock.event', name, schema };
}

interface EmitOptions {
  /** What other runs can wait on to hear of it, such as `ticket:42`. */
  resources?: string[];
}

/**
 * Publishes an event, once and at once, whatever becomes of the run. It starts the pipelines on
 * `event.<name>`. A payload that does not fit the event's schema is a `TerminalError`.
 */
export function emitEvent<Schema extends z.ZodType>(
  ctx: Context,
  event: EventDefinition<Schema>,
  payload: z.input<Schema>,
  options?: EmitOptions,
): RestatePromise<{ eventId: string }>;
export function emitEvent<Name extends string>(
  ctx: Context,
  event: Name,
  payload: Name extends keyof Events ? Events[Name] : object,
  options?: EmitOptions,
): RestatePromise<{ eventId: string }>;
export function emitEvent(
  ctx: Context,
  event: EventDefinition | string,
  payload: unknown,
  options: EmitOptions = {},
): RestatePromise<{ eventId: string }> {
  const host = hostOf(ctx, 'emitEvent');
  return host.step('emitEvent', async (platform) => {
    const name = fitting(z.string(), typeof event === 'string' ? event : event?.name, 'The event');
    if (/^(?:pipeline|hitl):/.test(name)) {
      throw new TerminalError(`Only Penstock emits "${name}"`, { errorCode: 400 });
    }
    const schema =
      typeof event === 'string' ? (host.eventSchema(name) ?? BUILT_IN.get(name)) : event.schema;
    const checked = schema ? fitting(schema, payload, `The payload of ${name}`) : payload;
    const resources = fitting(z.array(z.string()), options.resources ?? [], 'resources');
    const text = objectJson(checked, `The payload of ${name}`);
    return { eventId: await platform.emitEvent(name, text, resources) };
  });
}

/**
 * For what a graph will read, which must be an object.
 *
 * @internal
 */
export function objectJson(value: unknown, what: string): string {
  const text = payloadJson(value, what);
  if (text.startsWith('{')) return text;
  throw new TerminalError(`${what} must be an object`, { errorCode: 400 });
}
