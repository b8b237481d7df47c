import type { ServiceContext } from '@penstock/service-kit';
import type { RoutedEvent } from '../../shared/catalog/event-routes';
import { markOutcome, runAttributes } from '../../shared/records/spans';
import { traceOf, type Outcome, type Run } from '../store/run';
import type { RunTransaction } from '../store/transaction';

export interface RunEnd {
  run: Run;
  outcome: Outcome;
  /** Its emitted events, with their graphs. */
  events?: RoutedEvent[];
}

/** What a feature does when runs end. It commits with their ends, or not at all. */
export type EndHook = (transaction: RunTransaction, ends: RunEnd[]) => Promise<void>;

/**
 * Ends durable runs. One transaction gives a run its final status, frees its slot, and calls the
 * hooks in their order. Only a live run can be locked for that, so it happens once.
 */
export class Ending {
  constructor(
    private readonly context: ServiceContext,
    private readonly hooks: EndHook[],
  ) {}

  /** Ends runs that the transaction has locked. */
  async end(transaction: RunTransaction, ends: RunEnd[]): Promise<void> {
    if (ends.length === 0) return;
    for (const each of ends) this.finish(transaction, each);
    for (const hook of this.hooks) await hook(transaction, ends);
  }

  private finish(transaction: RunTransaction, { run, outcome }: RunEnd): void {
    transaction.apply(run, { type: 'ended', outcome });
    const { concurrencyGroup: id, pipelineId } = run;
    if (id && !transaction.groups.has(id)) transaction.groups.set(id, { id, pipelineId });

    transaction.afterCommit.push(() => {
      const { tracer, metrics } = this.context;
      const { status, errorClass } = outcome;
      const attributes = { ...runAttributes(run.id, run.spec), 'penstock.run.status': status };
      const span = tracer.startSpan(`end ${run.spec.pipelineKey}`, { attributes }, traceOf(run));
      markOutcome(span, errorClass);
      span.end();
      metrics.runsEnded.inc({ status });
    });
  }
}
