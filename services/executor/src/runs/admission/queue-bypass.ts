import { isUnavailable } from '@penstock/api';
import type { ServiceContext } from '@penstock/service-kit';
import type { CompiledPipeline } from '../../shared/catalog/compile';
import { readShare } from '../../shared/restate/share';
import type { EagerEngine, EagerStart } from '../store/engine';
import type { NewRun } from '../store/rows';
import { isStartable, transition, type RunEvent } from '../store/state-machine';
import type { RunTransaction } from '../store/transaction';
import { roomOf } from './room';

/** A new run that does not wait in the queue. */
export interface Bypass {
  /** The run as it is inserted, with its lease. */
  row: NewRun;
  /** Unset if this replica's dispatcher is to give it to Restate. */
  eager: EagerStart | undefined;
}

/**
 * Lets a new run skip the queue if it is urgent, or if its organization has room and nothing
 * queued. Its row is then inserted already leased, which saves claiming it.
 */
export class QueueBypass {
  private readonly share: number;
  private eager: EagerEngine | undefined;

  constructor(private readonly context: Pick<ServiceContext, 'env' | 'draining'>) {
    this.share = readShare(context.env);
  }

  /** From now on, such a run may be executed in this process. */
  startEagerlyWith(engine: EagerEngine): void {
    this.eager = engine;
  }

  /** Says which of these runs skip the queue, by id. */
  async choose(
    { sql, now }: RunTransaction,
    made: { run: NewRun; pipeline: CompiledPipeline }[],
  ): Promise<Map<string, Bypass>> {
    const startable = made.filter(({ run }) => isStartable(run.stage));
    const ready = startable.filter(({ run }) => run.stage === 'ready');
    const asking = this.context.draining.aborted ? [] : ready.map(({ run }) => run.organizationId);
    const room = await roomOf(sql, asking, this.share);
    const chosen = startable.filter(({ run: { stage, organizationId } }) => {
      const left = room.get(organizationId) ?? 0;
      room.set(organizationId, left - 1);
      return stage === 'dispatching' || left > 0;
    });

    const bypasses = chosen.map(async ({ run, pipeline }) => {
      // Without the registry, a run can still be accepted.
      const eager =
        run.stage === 'ready'
          ? await this.eager?.offer(run, pipeline, run.input).catch(unlessUnavailable)
          : undefined;
      const event: RunEvent = eager
        ? { type: 'startedEagerly', settings: eager.settings }
        : { type: 'leased' };
      const next = transition(run, event, now);
      const row = { ...run, ...next?.changes, revision: run.revision + (next?.emits ? 1 : 0) };
      return [run.id, { row, eager }] as const;
    });
    return new Map(await Promise.all(bypasses));
  }
}

function unlessUnavailable(error: unknown): undefined {
  if (!isUnavailable(error)) throw error;
}
