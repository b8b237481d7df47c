import { readConfig, setting, type Database, type ServiceContext } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { heldElsewhere } from './leases';

export interface Limit {
  reason: 'PEER_FLOOD' | 'FLOOD_WAIT' | 'SPAMBOT';
  since: Date;
  until: Date | null;
  lastCheck: Date;
  nextCheckAt: Date;
}

/** An SQL condition on `telegram_accounts`. Only a FLOOD_WAIT ends by itself. */
export const LIMIT_HOLDS = `(limit_reason <> 'FLOOD_WAIT' or (limit_reason = 'FLOOD_WAIT' and limited_until > now()))`;

const after = (milliseconds: string) => `now() + ${milliseconds}::float8 * interval '1 ms'`;

/** After the interval, which is `$2`, or at the limit's end if that is still to come and is sooner. */
const nextCheck = (until: string) =>
  `least(${after('$2')}, case when ${until} > now() then ${until} end)`;

/** The limits that Telegram has put on user accounts. All times are by the database's clock. */
export class AccountLimits {
  /** Called when this replica has recorded a limit. */
  onRecorded = () => {};
  private readonly intervalMs: number;

  constructor(
    { env }: ServiceContext,
    private readonly database: Database,
  ) {
    const config = readConfig(env, { PENSTOCK_SPAMBOT_CHECK_INTERVAL: setting.duration() });
    this.intervalMs = config.PENSTOCK_SPAMBOT_CHECK_INTERVAL;
  }

  async read(channelId: string): Promise<Limit | undefined> {
    const [limit] = await this.database.query<Limit>(
      `select limit_reason as reason, limited_since as since, limited_until as until,
         last_check_at as "lastCheck", next_check_at as "nextCheckAt"
       from telegram_accounts where channel_id = $1 and ${LIMIT_HOLDS}`,
      [channelId],
    );
    return limit;
  }

  /** The limited accounts. A check is not due here while another replica is connected to its account. */
  list(holder: string) {
    return this.database.query<{ channelId: string; isDue: boolean }>(
      `select channel_id as "channelId", next_check_at <= now() and not ${heldElsewhere('$1')} as "isDue"
       from telegram_accounts where ${LIMIT_HOLDS}`,
      [holder],
    );
  }

  /** Records the limit that a send has just met. */
  async record(
    channelId: string,
    deliveryId: string,
    met: { reason: Limit['reason']; waitMs: number | undefined },
  ) {
    await this.database.query(
      `update telegram_accounts set limit_reason = $3, limited_since = now(), last_check_at = now(),
         limited_until = ${after('$4')}, next_check_at = ${nextCheck(after('$4'))},
         refused_delivery_id = $5
       where channel_id = $1`,
      [channelId, this.intervalMs, met.reason, met.waitMs ?? null, deliveryId],
    );
    this.onRecorded();
  }

  /** Moves a check that is due on by one interval. Says false if another replica has done so. */
  async claimCheck(channelId: string): Promise<boolean> {
    const claimed = await this.database.query(
      `with claimed as (
         update telegram_accounts set next_check_at = ${nextCheck('limited_until')}
         where channel_id = $1 and next_check_at <= now() returning 1
       )
       table claimed`,
      [channelId, this.intervalMs],
    );
    return claimed.length > 0;
  }

  /** For when Telegram has told the check itself to wait. A FLOOD_WAIT still ends at its time. */
  async delayCheck(channelId: string, waitMs: number): Promise<void> {
    await this.database.query(
      `update telegram_accounts set next_check_at = least(
         greatest(next_check_at, ${after('$2')}),
         case when limit_reason = 'FLOOD_WAIT' then limited_until end
       ) where channel_id = $1`,
      [channelId, waitMs],
    );
  }

  /**
   * @SpamBot has said that the account is limited. That outlasts a FLOOD_WAIT, and replaces it. It also
   * shows that the message which met the limit was not at fault.
   */
  async confirm(channelId: string, until: Date | undefined): Promise<void> {
    await this.database.query(
      `with cleared as (
         update deliveries set spam_refusals = 0
         where id = (select refused_delivery_id from telegram_accounts where channel_id = $1)
       )
       update telegram_accounts set last_check_at = now(), limited_until = $3, refused_delivery_id = null,
         limit_reason = case limit_reason when 'FLOOD_WAIT' then 'SPAMBOT' else limit_reason end,
         next_check_at = ${nextCheck('$3::timestamptz')}
       where channel_id = $1`,
      [channelId, this.intervalMs, until ?? null],
    );
  }

  /** @SpamBot has answered, but has said neither one thing nor the other. */
  async noteCheck(channelId: string): Promise<void> {
    await this.database.query(
      'update telegram_accounts set last_check_at = now() where channel_id = $1',
      [channelId],
    );
  }

  /** @SpamBot has said that the account is free. A PEER_FLOOD that it never confirmed counts against its message. */
  async lift(channelId: string): Promise<void> {
    await this.database.query(
      `with counted as (
         update deliveries set spam_refusals = spam_refusals + 1 where id = (
           select refused_delivery_id from telegram_accounts
           where channel_id = $1 and limit_reason = 'PEER_FLOOD'
         )
       )
       update telegram_accounts set limit_reason = null where channel_id = $1`,
      [channelId],
    );
  }
}

/** Ends a sign-in, and leaves its account with no limit. If one still holds, the next send meets it. */
export async function resetAccount(sql: EntityManager, channelId: string): Promise<void> {
  await sql.query(
    `with ended as (delete from telegram_sign_ins where channel_id = $1)
     insert into telegram_accounts values ($1) on conflict (channel_id) do update set limit_reason = null`,
    [channelId],
  );
}
