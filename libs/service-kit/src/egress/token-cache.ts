import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';

/** For a provider that does not say. A refusal ends it sooner. */
const DEFAULT_LIFETIME_S = 3600;
const RENEW_EARLY_S = 30;

export interface Grant {
  token: string;
  /** As the provider has stated it, if it has. */
  lifetimeS: unknown;
}

interface Entry {
  token: Promise<string>;
  /** Known once the provider has answered. */
  value?: string;
  renewAt: number;
}

/** Access tokens, in memory. Those who need the same one at the same time share one fetch. */
export class TokenCache {
  private readonly entries = new LRUCache<string, Entry>({ max: 10_000 });

  constructor(private readonly clock: () => number) {}

  /** A token for a client other than the `refused` one, which a server has just turned down. */
  get(client: object, fetch: () => Promise<Grant>, refused?: string): Promise<string> {
    const key = hash('sha256', JSON.stringify(client));
    const cached = this.entries.get(key);
    const isRefused = refused !== undefined && cached?.value === refused;
    if (cached && !isRefused && this.clock() < cached.renewAt) return cached.token;

    const entry: Entry = {
      renewAt: Infinity,
      token: fetch().then(
        ({ token, lifetimeS }) => {
          const stated = Number(lifetimeS ?? Number.NaN);
          const seconds = Number.isFinite(stated) ? stated : DEFAULT_LIFETIME_S;
          entry.value = token;
          entry.renewAt = this.clock() + 1000 * Math.max(seconds / 2, seconds - RENEW_EARLY_S);
          return token;
        },
        (error: unknown) => {
          entry.renewAt = 0;
          throw error;
        },
      ),
    };
    this.entries.set(key, entry);
    return entry.token;
  }
}
