import pLimit from 'p-limit';
import { hashToken } from './guard';
import { RateLimit, rateLimited } from './rate-limit';

/** The lookups that a replica makes in a second before it asks whether a key or a webhook exists. */
const LOOKUPS_PER_SECOND = 50;
/** More of those at once would take the registry's connections from the lookups of right keys. */
const LOOKUPS_AT_ONCE = 4;
/** A person's token is in no list, so this limit has to leave room for everyone's valid ones. */
const SIGN_INS_PER_SECOND = 200;

/** Enough of a key's hash, or of a webhook's id, to tell almost every wrong one from a right one. */
export function fingerprintOf(hashOrId: string): string {
  return hashToken(hashOrId).slice(0, 12);
}

/**
 * Keeps a flood of wrong keys and webhook ids from becoming a flood of lookups. While many come, it
 * checks them against the list of all that exist. A listed one is looked up at once, so a right key
 * is never refused and never waits behind wrong ones. The others queue or, past a rate, are refused.
 */
export class LookupLimit {
  private readonly lookups = new RateLimit(LOOKUPS_PER_SECOND);
  private readonly signIns = new RateLimit(SIGN_INS_PER_SECOND);
  private readonly queue = pLimit(LOOKUPS_AT_ONCE);

  constructor(
    private readonly fingerprints: () => Promise<Set<string>>,
    private readonly clock = () => performance.now(),
  ) {}

  async run<T>(hashOrId: string, lookUp: () => Promise<T>): Promise<T> {
    const isWithinRate = this.lookups.tryTake('', this.clock());
    if (isWithinRate && this.queue.activeCount < LOOKUPS_AT_ONCE) return this.queue(lookUp);
    if ((await this.fingerprints()).has(fingerprintOf(hashOrId))) return lookUp();
    if (!isWithinRate || this.queue.pendingCount >= LOOKUPS_PER_SECOND) throw tooMany();
    return this.queue(lookUp);
  }

  async runForToken<T>(token: { hash: string; jwt: string }, lookUp: () => Promise<T>): Promise<T> {
    if (!token.jwt) return this.run(token.hash, lookUp);
    if (!this.signIns.tryTake('', this.clock())) throw tooMany();
    return lookUp();
  }
}

function tooMany() {
  return rateLimited('Too many calls have an unknown key, token or webhook. Check yours.');
}
