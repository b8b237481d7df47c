import { isUnavailable } from '@penstock/api';
import { takeTurn, type ServiceContext } from '@penstock/service-kit';
import { bytesOf, LARGEST_RECORDED_BYTES } from '../../runs/ending/outcomes';
import type { LeaseState } from '../../runs/store/eager-leases';
import { LEASE_MS } from '../../runs/store/rows';
import type { Run } from '../../runs/store/run';
import type { CompiledGraph } from '../../shared/catalog/compile';
import { routeEvents } from '../../shared/catalog/event-routes';
import type { DurableRun } from './durable-run';
import { EagerJournal, NeedsRestate } from './eager-journal';
import type { EagerEnd, EagerStore } from './eager-store';
import {
  assemble,
  conclude,
  interpret,
  saveBeforeEffect,
  takeTurnToRun,
  type ExecutionDependencies,
} from './execution';
import type { Handover } from './handover';

/** No effect begins this close to the end of the lease. */
const LEASE_MARGIN_MS = 1000;

/** An eager run's effect is never cut off from its journal while it could still be committed. */
const NEVER = new AbortController().signal;

/** One run that this process executes, from its start until it ends or is handed over. */
export class EagerRun {
  private readonly run: DurableRun;
  private readonly journal: EagerJournal;

  constructor(
    private readonly context: ServiceContext,
    private readonly deps: ExecutionDependencies & { store: EagerStore },
    handover: Handover,
    /** A time that is no later than when the lease was last taken or renewed. */
    public leasedAt: number,
    isLarge: boolean,
  ) {
    const parts = assemble(context, deps, handover);
    this.journal = new EagerJournal({
      batches: parts.batches,
      reporter: parts.reporter,
      takeTurn: isLarge ? () => takeTurn(context, handover.organizationId) : undefined,
      beforeWork: async () => {
        await saveBeforeEffect(parts);
        // A runner that has been frozen may have lost the run, and must not repeat Restate's effect.
        const hasLapsed = context.clock() - this.leasedAt > LEASE_MS - LEASE_MARGIN_MS;
        if (hasLapsed || context.draining.aborted) throw new NeedsRestate();
      },
      commit: (number, text) =>
        deps.store.commit({
          runId: handover.id,
          number,
          text: handover.redactor?.seal(text) ?? text,
        }),
    });
    this.run = { ...parts, journal: this.journal, cutOff: NEVER };
  }

  follow(lease: LeaseState): void {
    this.journal.follow(lease);
  }

  /** If this throws, the run's lease runs out, and another runner hands it over. */
  async execute(pipeline: CompiledGraph, started: Run): Promise<void> {
    const { journal } = this;
    const { reporter } = this.run;
    const end = await this.runToEnd(pipeline).catch((error: unknown) => this.giveUp(error));
    await journal.close();
    const bytes = end ? bytesOf(end.outcome) : 0;
    // A larger outcome has not been measured to its end. Restate's way to a run's end bounds it.
    const endsHere = end && bytes <= LARGEST_RECORDED_BYTES;
    const result = await this.deps.store.release(
      {
        started,
        isUntouched: journal.isUntouched,
        end: endsHere
          ? { ...end, stepEvents: reporter.eventsAtEnd(journal.unpublished()) }
          : undefined,
      },
      bytes,
    );

    // Otherwise Restate has the run, and reports its steps.
    const isStopped = typeof result === 'object' && result.isStopped;
    if (result !== 'ended' && !isStopped) return;
    for (const batch of journal.batches) reporter.writeSpans(batch);
    if (isStopped) await journal.report();
  }

  private async runToEnd(pipeline: CompiledGraph): Promise<Omit<EagerEnd, 'stepEvents'>> {
    const { organizationId, redactor } = this.run.handover;
    await takeTurnToRun(this.context, this.run.handover, 'eager');
    const outcome = await conclude(this.run, await interpret(this.run, pipeline));
    const events = await routeEvents(this.deps.catalog, { organizationId }, outcome.emittedEvents);
    this.journal.cut();
    return { outcome, events, redactor };
  }

  /** Restate waits out an outage, and pauses the run for a fault of ours. */
  private giveUp(error: unknown): undefined {
    if (error instanceof NeedsRestate || isUnavailable(error)) return;
    const { id, spec } = this.run.handover;
    this.context.log.error(
      { err: error, run_id: id, trace_id: spec.traceId },
      'Handing a run over',
    );
  }
}
