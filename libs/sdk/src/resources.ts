import { RestatePromise, TerminalError, type Context } from '@restatedev/restate-sdk';
import { z } from 'zod';
import { hostOf, type Platform, type ResourceQuery, type Wait } from './host';
import { parseJson } from './json';
import { fitting } from './values';

/** An event that names a resource. */
export interface ResourceEvent<Payload = Record<string, unknown>> {
  eventId: string;
  /** Where it came from: `webhook:<key>`, `key:<id>` or `run:<id>`. */
  source: string;
  /** Its type. */
  name: string;
  payload: Payload;
  resources: string[];
  /** Who caused it, if its sender said. That of an event which a run emits is `run:<id>`. */
  author: string | null;
  /** When it was stored, as an ISO 8601 instant. */
  createdAt: string;
}

/** Up to 100 events, oldest first, or word that none came in time. */
export type ResourceNews<Payload = Record<string, unknown>> =
  { kind: 'events'; events: ResourceEvent<Payload>[] } | { kind: 'timeout' };

/** Which events a wait receives. */
export interface ResourcePolicy {
  /** Only those by one of these. With `all`, those of everyone, this run included. */
  authors?: string[] | 'all';
  /** None by one of these, such as your own bot. */
  ignoreAuthors?: string[];
  /** None that this run has emitted. With a policy, the default is true, unless `authors` is `all`. */
  ignoreOwn?: boolean;
}

export interface Subscription<Payload = Record<string, unknown>> {
  /**
   * Gives what has come since the last call, or waits for it. Await it on its own. The wait ends
   * after `timeoutMs`, or when the subscription expires.
   */
  next(options?: { timeoutMs?: number }): Promise<ResourceNews<Payload>>;
  /** Ends it. It ends with its run in any case. */
  close(): RestatePromise<void>;
}

interface SubscribeOptions {
  /** What its waits are called in the run's history. */
  name: string;
  /** When it ends, in milliseconds since 1970: `(await ctx.date.now()) + 86_400_000`. */
  expiresAtMs: number;
  /** Also hears what came since this time, or within this many milliseconds before now. */
  sinceMs?: number;
  /** Without one, it hears everything. */
  policy?: ResourcePolicy;
}

/** An instant is never this small (1973), and a look back never this long. */
const LONGEST_LOOK_BACK_MS = 1e11;

const keyRule = z.string().min(1).max(500);
const milliseconds = z.number().min(0);
const authors = z.array(z.string());
const policyRule = z.strictObject({
  authors: z
    .union([authors, z.literal('all')], 'This must be a list of authors, or "all"')
    .default([]),
  ignoreAuthors: authors.default([]),
  ignoreOwn: z.boolean().optional(),
});
const receivingShape = { sinceMs: milliseconds.optional(), policy: policyRule.optional() };

const subscribeRule = z.strictObject({
  name: z.string().optional(),
  expiresAtMs: milliseconds.min(
    LONGEST_LOOK_BACK_MS,
    'This must be a time, in milliseconds since 1970',
  ),
  ...receivingShape,
});

const waitRule = z.strictObject({ timeoutMs: milliseconds, ...receivingShape });

/**
 * Follows the events about a resource, such as `ticket:42`. Nothing that arrives between two calls
 * of `next` is missed.
 */
export function subscribeResource<Payload = Record<string, unknown>>(
  ctx: Context,
  key: string,
  options: SubscribeOptions,
): RestatePromise<Subscription<Payload>> {
  const opening = hostOf(ctx, 'subscribeResource').step('subscribeResource', async (platform) => {
    const { expiresAtMs, ...receiving } = fitting(subscribeRule, options, 'The subscription');
    return { ...(await queryFrom(ctx, platform, key, receiving)), untilMs: expiresAtMs };
  });
  return opening.map((query, failure) => {
    if (!query) throw failure;
    return subscriptionOf(ctx, options.name, query);
  });
}

/**
 * Waits once for events about a resource, from the moment of the call unless `sinceMs` looks back:
 * to that time, or by that many milliseconds. Await it on its own.
 */
export async function waitForResource<Payload = Record<string, unknown>>(
  ctx: Context,
  key: string,
  options: { timeoutMs: number; sinceMs?: number; policy?: ResourcePolicy },
): Promise<ResourceNews<Payload>> {
  const wait = hostOf(ctx, 'waitForResource').wait('waitForResource');
  const batch = await nextBatch<Payload>(wait, async (platform) => {
    const { timeoutMs, ...receiving } = fitting(waitRule, options, 'The wait');
    return { query: await queryFrom(ctx, platform, key, receiving), timeoutMs };
  });
  return newsOf(batch);
}

function subscriptionOf<Payload>(
  ctx: Context,
  name: string,
  first: ResourceQuery,
): Subscription<Payload> {
  let query: ResourceQuery | undefined = first;
  return {
    async next({ timeoutMs = Number.MAX_SAFE_INTEGER } = {}) {
      const current = query;
      if (!current) throw new TerminalError('The subscription is closed');
      const wait = hostOf(ctx, 'next').wait('nextOfResource', name);
      const batch = await nextBatch<Payload>(wait, async () => ({
        query: current,
        timeoutMs: fitting(milliseconds, timeoutMs, 'timeoutMs'),
      }));
      query &&= { ...current, cursor: batch.cursor };
      return newsOf(batch);
    },
    close() {
      // Between two waits, Penstock holds nothing for it.
      query = undefined;
      return RestatePromise.resolve(undefined);
    },
  };
}

async function queryFrom(
  ctx: Context,
  platform: Platform,
  key: string,
  { sinceMs, policy }: z.output<z.ZodObject<typeof receivingShape>>,
): Promise<ResourceQuery> {
  const resource = fitting(keyRule, key, "The resource's key");
  const isLookBack = sinceMs !== undefined && sinceMs > 0 && sinceMs < LONGEST_LOOK_BACK_MS;
  const cursor = await platform.openResource(
    resource,
    isLookBack ? platform.now() - sinceMs : sinceMs,
  );
  const {
    authors: wanted = 'all',
    ignoreAuthors = [],
    ignoreOwn = wanted !== 'all',
  } = policy ?? {};
  return {
    resource,
    cursor,
    untilMs: undefined,
    authors: wanted === 'all' ? [] : wanted,
    ignoredAuthors: ignoreOwn ? [...ignoreAuthors, `run:${ctx.runRef.runId}`] : ignoreAuthors,
  };
}

interface Batch<Payload> {
  events: ResourceEvent<Payload>[];
  cursor: string;
}

async function nextBatch<Payload>(
  wait: Wait,
  prepare: (platform: Platform) => Promise<{ query: ResourceQuery; timeoutMs: number }>,
): Promise<Batch<Payload>> {
  const opened = await wait.open(async (platform) => {
    const { query, timeoutMs } = await prepare(platform);
    const restMs = Math.ceil(Math.min(timeoutMs, (query.untilMs ?? Infinity) - platform.now()));
    return { query, restMs: restMs > 0 && !(await platform.watchResource(query)) ? restMs : 0 };
  });
  if (opened.restMs > 0) await wait.rest(opened.restMs);
  return wait.close(async (platform) => {
    const { eventsJson, cursor } = await platform.readResource(opened.query);
    return { events: parseJson<ResourceEvent<Payload>[]>(eventsJson), cursor };
  });
}

function newsOf<Payload>({ events }: Batch<Payload>): ResourceNews<Payload> {
  return events.length > 0 ? { kind: 'events', events } : { kind: 'timeout' };
}
