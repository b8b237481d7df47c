import { isUnavailable } from '@penstock/api';
import { LARGE_BODY_BYTES, type ServiceContext } from '@penstock/service-kit';
import { LRUCache } from 'lru-cache';
import type { CompiledPipeline } from '../../shared/catalog/compile';
import { readShare } from '../../shared/restate/share';
import type { EagerEngine, EagerStart, ParsedInput } from '../store/engine';
import type { NewRun } from '../store/rows';
import { transition, type RunEvent } from '../store/state-machine';
import type { RunTransaction } from '../store/transaction';
import { checkOfRoom, roomOf } from './room';

/** A new run that does not wait in the queue. */
export interface Bypass {
  /** The run as it is inserted, with its lease. */
  row: NewRun;
  /** Unset if this replica's dispatcher is to give it to Restate. */
  eager: EagerStart | undefined;
}

/**
 * Lets a new run skip the queue if it is urgent, or if its organization has room and nothing
 * queued. Its row is then inserted already leased, which saves claiming it. A run with a large input
 * always queues, since only the queue counts the bytes that are at work.
 */
export class QueueBypass {
  private readonly share: number;
  private eager: EagerEngine | undefined;
  /** The organizations that have lately been short of room. Any other is assumed to have it. */
  private readonly short = new LRUCache<string, true>({ max: 10_000, ttl: 30_000 });

  constructor(private readonly context: Pick<ServiceContext, 'env' | 'draining'>) {
    this.share = readShare(context.env);
  }

  /** From now on, such a run may be executed in this process. */
  startEagerlyWith(engine: EagerEngine): void {
    this.eager = engine;
  }

  /** Says which of these runs skip the queue, by id. */
  async choose(
    transaction: RunTransaction,
    made: { run: NewRun; pipeline: CompiledPipeline; start: ParsedInput }[],
  ): Promise<Map<string, Bypass>> {
    const startable = made.filter(
      ({ run, pipeline }) =>
        run.stage === 'dispatching' ||
        (run.stage === 'ready' && !pipeline.held && run.inputJson.length <= LARGE_BODY_BYTES),
    );
    const ready = startable.filter(({ run }) => run.stage === 'ready');
    const asking = this.context.draining.aborted ? [] : ready.map(({ run }) => run.organizationId);
    const room = await this.roomFor(transaction, asking);
    const chosen = startable.filter(({ run: { stage, organizationId } }) => {
      const left = room.get(organizationId) ?? 0;
      room.set(organizationId, left - 1);
      return stage === 'dispatching' || left > 0;
    });

    const bypasses = chosen.map(async ({ run, pipeline, start }) => {
      // Without the registry, a run can still be accepted.
      const eager =
        run.stage === 'ready'
          ? await this.eager?.offer(run, pipeline, start).catch(unlessUnavailable)
          : undefined;
      const event: RunEvent = eager
        ? { type: 'startedEagerly', settings: eager.settings }
        : { type: 'leased' };
      const next = transition(run, event, transaction.now);
      const row = { ...run, ...next?.changes, revision: run.revision + (next?.emits ? 1 : 0) };
      return [run.id, { row, eager }] as const;
    });
    return new Map(await Promise.all(bypasses));
  }

  /** `asking` has the organization of each run. */
  private async roomFor({ sql, assume }: RunTransaction, asking: string[]) {
    const wanted = new Map<string, number>();
    for (const id of asking) wanted.set(id, (wanted.get(id) ?? 0) + 1);
    if (wanted.size === 0) return wanted;
    if (assume && !asking.some((id) => this.short.has(id))) {
      assume(checkOfRoom(wanted, this.share));
      return wanted;
    }
    const room = await roomOf(sql, [...wanted.keys()], this.share);
    for (const [id, runs] of wanted) {
      if ((room.get(id) ?? 0) < 2 * runs) this.short.set(id, true);
    }
    return room;
  }
}

function unlessUnavailable(error: unknown): undefined {
  if (!isUnavailable(error)) throw error;
}
