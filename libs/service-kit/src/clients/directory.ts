import { randomUUID } from 'node:crypto';
import { createClient, type CallOptions, type Client } from '@connectrpc/connect';
import {
  DirectoryService,
  topics,
  unavailable,
  type Pipeline,
  type ResolvePeopleResponse,
} from '@penstock/api';
import { LRUCache } from 'lru-cache';
import type { MemberCall } from '../auth/call';
import type { ResolveToken } from '../auth/guard';
import { LookupLimit } from '../auth/lookup-limit';
import { readConfig, setting } from '../config/config';
import { repeat, type Loop } from '../lifecycle/repeat';
import type { ServiceContext } from '../server/service';
import type { Trace } from '../telemetry/trace';
import { asService, blameOwnKey, connectTo } from './peer';

const directorySettings = {
  PENSTOCK_REGISTRY_URL: setting.url('http', 'https'),
  PENSTOCK_STALE_LIMIT: setting.duration(),
};

const MIB = 1024 * 1024;
const TIMEOUT_MS = 2000;
const LONGEST_POLL_MS = 3000;
const RETRY_MS = 250;
const UNKNOWN_TOKEN_MS = 5000;
/** What an entry is taken to cost beyond the size that it reports. */
const ENTRY_BYTES = 512;

type Registry = Client<typeof DirectoryService>;

type Ask<T> = (registry: Registry, options: CallOptions) => Promise<T>;

export type ResolvePeople = (
  organizationId: string,
  trace?: Trace,
) => Promise<ResolvePeopleResponse>;

export interface DirectoryCache<T> {
  /** The answer for a topic, asked of the registry only if it is not cached. */
  get(topic: string, trace: Trace | undefined, ask: Ask<T>): Promise<T>;
  forget(topic: string): void;
}

/**
 * The registry's answers, cached for as long as it reports no change to them. If it stays away past
 * the stale limit, or something is not cached, the result is UNAVAILABLE: never a guess.
 */
export class Directory {
  /** Runs each lookup of something that a caller has named without proving who they are. */
  readonly lookupLimit = new LookupLimit(() => this.fingerprints());
  private listing: Promise<Set<string>> | undefined;
  private readonly registry: Registry;
  private readonly staleLimitMs: number;
  private readonly caches: { delete(topic: string): unknown; clear(): void }[] = [];
  private readonly listeners: (() => void)[] = [];
  private readonly polling: Loop;
  private readonly follower = randomUUID();
  private revision = -1n;
  private confirmedAt = -Infinity;

  constructor(private readonly context: ServiceContext) {
    const config = readConfig(context.env, directorySettings);
    const transport = connectTo('registry', config.PENSTOCK_REGISTRY_URL, context);
    this.registry = createClient(DirectoryService, transport);
    this.staleLimitMs = config.PENSTOCK_STALE_LIMIT;
    this.polling = repeat(
      { task: 'follow the registry', log: context.log, pauseMs: RETRY_MS },
      (closing) => this.poll(closing),
    );
  }

  isFresh(): boolean {
    return performance.now() - this.confirmedAt <= this.staleLimitMs;
  }

  /** Calls the listener after anything in the registry has changed. */
  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  /**
   * Makes a cache whose entries, as `bytesOf` weighs them, stay within `maxBytes`. A change to the
   * topic `clearedBy` outdates them all.
   */
  cache<T>(
    maxBytes: number,
    bytesOf: (value: T) => number = () => 0,
    clearedBy?: string,
  ): DirectoryCache<T> {
    const entries = new LRUCache<string, Promise<T>>({ maxSize: maxBytes });
    this.caches.push({
      clear: () => entries.clear(),
      delete: (topic) => (topic === clearedBy ? entries.clear() : entries.delete(topic)),
    });

    const load = (topic: string, trace: Trace | undefined, ask: Ask<T>) => {
      const answer = this.ask(trace, ask);
      entries.set(topic, answer, { size: ENTRY_BYTES });
      // A change may have removed the entry meanwhile. Then the answer is used once, and not kept.
      const settle = (size?: number) => {
        if (entries.peek(topic) !== answer) return;
        entries.delete(topic);
        if (size) entries.set(topic, answer, { size });
      };
      answer.then(
        (value) => settle(ENTRY_BYTES + bytesOf(value)),
        () => settle(),
      );
      return answer;
    };

    return {
      forget: (topic) => entries.delete(topic),
      get: (topic, trace, ask) => {
        if (this.isFresh()) return entries.get(topic) ?? load(topic, trace, ask);
        return Promise.reject(unavailable('The registry has been out of reach for too long.'));
      },
    };
  }

  tokenResolver(): ResolveToken {
    type Holder = Awaited<ReturnType<ResolveToken>>;
    const keys = this.cache<Holder>(32 * MIB);
    const people = this.cache<Holder>(32 * MIB, undefined, topics.memberships);
    // Kept apart, so that no number of wrong keys can push a right one out.
    const unknown = new LRUCache<string, true>({ max: 10_000, ttl: UNKNOWN_TOKEN_MS });
    return async (token, trace) => {
      const { hash, jwt } = token;
      const holders = jwt ? people : keys;
      if (unknown.has(hash)) return { case: undefined };
      const topic = topics.token(hash);
      const holder = await holders.get(topic, trace, (registry, options) =>
        this.lookupLimit.runForToken(
          token,
          async () => (await registry.resolveToken(token, options)).holder,
        ),
      );
      if (holder.case === undefined) {
        holders.forget(topic);
        unknown.set(hash, true);
      }
      return holder;
    };
  }

  /** Gives the way to look up an organization's members and groups. */
  peopleResolver(): ResolvePeople {
    const cache = this.cache<ResolvePeopleResponse>(
      64 * MIB,
      ({ people }) => people.length * 2 * ENTRY_BYTES,
    );
    return (organizationId, trace) =>
      cache.get(topics.people(organizationId), trace, (registry, options) =>
        registry.resolvePeople({ organizationId }, options),
      );
  }

  /** One of the caller's pipelines as it is now, by id or key. This is never cached. */
  async pipeline(call: MemberCall, reference: string, withDefinition = false): Promise<Pipeline> {
    const request = {
      organizationId: call.caller.organizationId,
      pipeline: reference,
      withDefinition,
    };
    const { pipeline } = await this.ask(call.trace, (registry, options) =>
      registry.resolvePipeline(request, options),
    );
    if (!pipeline) throw new TypeError('The registry answered without a pipeline');
    return pipeline;
  }

  /** Asks the registry, uncached. */
  ask<T>(trace: Trace | undefined, ask: Ask<T>, signal?: AbortSignal): Promise<T> {
    const options = asService(this.context, { trace, signal, timeoutMs: TIMEOUT_MS });
    return ask(this.registry, options).catch(blameOwnKey);
  }

  close(): Promise<void> {
    return this.polling.close();
  }

  private fingerprints(): Promise<Set<string>> {
    this.listing ??= this.ask(undefined, (registry, options) =>
      registry.listFingerprints({}, options),
    ).then(
      ({ fingerprints }) => new Set(fingerprints),
      (error: unknown) => {
        this.listing = undefined;
        throw error;
      },
    );
    return this.listing;
  }

  /** The registry holds each poll for a few seconds, or until something changes. */
  private async poll(closing: AbortSignal) {
    const askedAt = performance.now();
    // The caches are confirmed as of a poll's start, so two polls must fit in the stale limit.
    const waitMs = Math.floor(Math.min(this.staleLimitMs / 8, LONGEST_POLL_MS));
    const changes = await this.ask(
      undefined,
      (registry, options) =>
        registry.pollChanges(
          { follower: this.follower, revision: this.revision, waitMs },
          { ...options, timeoutMs: TIMEOUT_MS + waitMs },
        ),
      closing,
    );
    // After a long silence the database may be a restored one, whose revisions mean other changes.
    const isOutdated = changes.everything || !this.isFresh();
    for (const cache of this.caches) {
      if (isOutdated) cache.clear();
      for (const topic of changes.topics) cache.delete(topic);
    }
    this.revision = changes.revision;
    this.confirmedAt = askedAt;
    if (isOutdated || changes.topics.length > 0) {
      this.listing = undefined;
      for (const listener of this.listeners) listener();
    }
    return 'now' as const;
  }
}
