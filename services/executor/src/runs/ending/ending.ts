import type { Redactor, ServiceContext } from '@penstock/service-kit';
import type { RoutedEvent } from '../../shared/catalog/event-routes';
import { redactedResult } from '../../shared/records/redaction';
import { markOutcome, runAttributes } from '../../shared/records/spans';
import { answerOf } from '../store/answer';
import { traceOf, type Outcome, type Run } from '../store/run';
import type { RunTransaction } from '../store/transaction';

export interface RunEnd {
  run: Run;
  outcome: Outcome;
  /** Its emitted events, with their graphs. */
  events?: RoutedEvent[];
  /** Knows the values that the run redacts, if it redacts any. */
  redactor?: Redactor | undefined;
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
  async end(transaction: RunTransaction, given: RunEnd[]): Promise<void> {
    if (given.length === 0) return;
    const ends = given.map((each) => withoutRedactedValues(transaction, each));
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

/** Only a parent gets the real outcome. The row, history and the hooks get the redacted one. */
function withoutRedactedValues(transaction: RunTransaction, end: RunEnd): RunEnd {
  const { run, outcome, redactor } = end;
  if (!redactor) return end;
  redactor.note(outcome.output);
  for (const { payload } of outcome.emittedEvents) redactor.note(payload);
  if (run.spec.parent || run.metadata?.isAwaited) {
    const answer = answerOf({ ...run, outcome, finishedAt: transaction.now });
    transaction.sealedAnswers.set(run.id, redactor.sealJson(answer));
  }
  return { ...end, outcome: redactedResult(redactor, outcome) };
}
