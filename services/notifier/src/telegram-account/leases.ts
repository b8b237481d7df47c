import { randomUUID } from 'node:crypto';
import type { Database } from '@penstock/service-kit';

/** A crashed replica's accounts are taken over after this long. */
const LEASE = `interval '15 s'`;
/** A replica stops using a lease well before another can take it. */
const TRUSTED_MS = 10_000;

/** An SQL condition on `telegram_accounts`. `holder` is the parameter that names this replica. */
export const heldElsewhere = (holder: string) =>
  `(holder is distinct from ${holder} and held_until > now())`;

/**
 * Gives each account to one replica at a time. Telegram ends a session for good, with
 * AUTH_KEY_DUPLICATED, if it is used from two addresses at once.
 */
export class Leases {
  readonly holder = randomUUID();
  /** By a channel's id, on the monotonic clock. */
  private readonly trustedUntil = new Map<string, number>();

  constructor(private readonly database: Database) {}

  holds(channelId: string): boolean {
    return performance.now() < (this.trustedUntil.get(channelId) ?? 0);
  }

  /** Takes or renews a lease. Says false if another replica has it, or if the channel is gone. */
  async take(channelId: string): Promise<boolean> {
    const askedAt = performance.now();
    const taken = await this.database.query(
      `with taken as (
         update telegram_accounts set holder = $2, held_until = now() + ${LEASE}
         where channel_id = $1 and not ${heldElsewhere('$2')} returning 1
       )
       table taken`,
      [channelId, this.holder],
    );
    if (taken.length > 0) this.trustedUntil.set(channelId, askedAt + TRUSTED_MS);
    else this.trustedUntil.delete(channelId);
    return taken.length > 0;
  }

  /** Close the account's connection first. If this fails, the lease runs out by itself. */
  async release(channelId: string): Promise<void> {
    this.trustedUntil.delete(channelId);
    await this.database
      .query(
        `update telegram_accounts set holder = null, held_until = 'epoch'
         where channel_id = $1 and holder = $2`,
        [channelId, this.holder],
      )
      .catch(() => {});
  }
}
