import { randomUUID } from 'node:crypto';
import { isUnavailable } from '@penstock/api';
import { Closers, repeat, type Loop, type ServiceContext } from '@penstock/service-kit';
import { heldElsewhere } from '../telegram-account/leases';
import { LIMIT_HOLDS } from '../telegram-account/limits';
import { serveDestination, type DeliveryDependencies } from './attempt';

/** A crashed replica's destinations are taken over after this long. */
const LEASE = `interval '5 s'`;
const RENEW_MS = 1000;
const MOST_DESTINATIONS = 200;
/** So that a channel which hangs cannot take every place. */
const MOST_FOR_A_CHANNEL = 10;

/**
 * Serves destinations side by side, each on one replica at a time. A destination is one chat or
 * address of a channel, whose deliveries go in order. The table `lanes` has a row for each.
 */
export class Courier {
  private readonly holder = randomUUID();
  private readonly underWay = new Map<string, Promise<void>>();
  private readonly upkeep = new Closers();
  private readonly loop: Loop;
  /** As last counted. These may be waiting for a retry, or for a chat's pace. */
  private queued = 0;

  constructor(
    private readonly context: ServiceContext,
    private readonly deps: DeliveryDependencies,
  ) {
    const { log } = context;
    this.loop = repeat({ task: 'send messages', log, pauseMs: 200 }, () => this.claim());
    this.upkeep.add(
      repeat({ task: 'hold destinations', log, pauseMs: RENEW_MS }, () => this.renew()),
    );
    this.upkeep.add(repeat({ task: 'count deliveries', log, pauseMs: 5000 }, () => this.count()));
  }

  wake(): void {
    this.loop.wake();
  }

  /** Waits for the calls under way, which would otherwise be made again. */
  async close(): Promise<void> {
    await this.loop.close();
    await Promise.all(this.underWay.values());
    await this.upkeep.close();
  }

  private async claim() {
    const { database } = this.deps;
    const busy = [...this.underWay.keys()];
    if (!database.isOpen || busy.length >= MOST_DESTINATIONS) return 'later' as const;
    // A destination's id starts with its channel's. Those of a Telegram user account are left
    // alone while it is limited, or while another replica is connected to it.
    const claimed = await database.query<{ id: string }>(
      `with due as (
         select id, due_at, row_number() over (partition by left(id, 36) order by due_at)
           + (select count(*) from unnest($2::text[]) as busy where left(busy, 36) = left(id, 36)) as place
         from lanes where has_work and due_at <= now() and id <> all($2)
           and left(id, 36) not in (
             select channel_id::text from telegram_accounts where ${LIMIT_HOLDS} or ${heldElsewhere('$4')}
           )
       ), free as (
         select id from lanes where due_at <= now() and id in (
           select id from due where place <= ${MOST_FOR_A_CHANNEL} order by place, due_at limit $3
         ) for update skip locked
       ), claimed as (
         update lanes set holder = $1, due_at = now() + ${LEASE} where id in (table free) returning id
       )
       table claimed`,
      [this.holder, busy, MOST_DESTINATIONS - busy.length, this.deps.accounts.holder],
    );
    for (const { id } of claimed) this.underWay.set(id, this.serve(id));
    return this.underWay.size + this.queued > 0 ? 'later' : 'idle';
  }

  /** If this fails, the destination's lease runs out and it is served again. */
  private async serve(destination: string): Promise<void> {
    try {
      await serveDestination(this.context, this.deps, { destination, holder: this.holder });
    } catch (error) {
      if (!isUnavailable(error)) {
        this.context.log.error({ err: error }, 'Could not serve a destination');
      }
    } finally {
      this.underWay.delete(destination);
      this.wake();
    }
  }

  private async renew() {
    if (this.underWay.size === 0) return 'later' as const;
    await this.deps.database.query(
      `update lanes set due_at = now() + ${LEASE}
       where id in (select id from lanes where id = any($2) and holder = $1 for update skip locked)`,
      [this.holder, [...this.underWay.keys()]],
    );
    return 'later' as const;
  }

  private async count() {
    const { database } = this.deps;
    if (!database.isOpen) return 'later' as const;
    const [row] = await database.query<{ size: number }>(
      `select count(*)::int as size from deliveries where status = 'QUEUED'`,
    );
    const labels = { service: this.context.name, backlog: 'deliveries' };
    this.queued = row?.size ?? 0;
    this.context.metrics.backlog.set(labels, this.queued);
    return 'later' as const;
  }
}
