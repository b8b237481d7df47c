import { hashToken } from './guard';
import { RateLimit, rateLimited } from './rate-limit';

/** The lookups that a replica makes in a second before it asks whether a key or a webhook exists. */
const LOOKUPS_PER_SECOND = 50;
/** A person's token is in no list, so this limit has to leave room for everyone's valid ones. */
const SIGN_INS_PER_SECOND = 200;

/** Enough of a key's hash, or of a webhook's id, to tell almost every wrong one from a right one. */
export function fingerprintOf(hashOrId: string): string {
  return hashToken(hashOrId).slice(0, 12);
}

/**
 * Keeps a flood of wrong keys and webhook ids from becoming a flood of lookups. Past a rate, it lets
 * through only those that are in the list of all that exist, so a right one is never refused.
 */
export class LookupLimit {
  private readonly lookups = new RateLimit(LOOKUPS_PER_SECOND);
  private readonly signIns = new RateLimit(SIGN_INS_PER_SECOND);

  constructor(private readonly fingerprints: () => Promise<Set<string>>) {}

  async admit(hashOrId: string): Promise<void> {
    if (this.lookups.tryTake('', performance.now())) return;
    if (!(await this.fingerprints()).has(fingerprintOf(hashOrId))) throw tooMany();
  }

  async admitToken({ hash, jwt }: { hash: string; jwt: string }): Promise<void> {
    if (!jwt) return this.admit(hash);
    if (!this.signIns.tryTake('', performance.now())) throw tooMany();
  }
}

function tooMany() {
  return rateLimited('Too many calls have an unknown key, token or webhook. Check yours.');
}
