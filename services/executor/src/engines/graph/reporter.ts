import type { PlacedStep } from '@penstock/api';
import {
  derivedId,
  type Outbox,
  type ServiceContext,
  type SharedAttributes,
  type Trace,
  type TracedEvent,
} from '@penstock/service-kit';
import { traceOf, type RunIdentity } from '../../runs/store/run';
import { stepEvents } from '../../runs/store/step-events';
import { CANCELLED } from '../../shared/records/cancellation';
import { redactedStep } from '../../shared/records/redaction';
import { runAttributes, stepTemplate } from '../../shared/records/spans';
import type { Handover } from './handover';
import type { StepBatch, StepRecord } from './step-batches';

/**
 * Reports one run's steps to history and its trace. A span is written only when it is over, under the
 * run's own, so none is open across a wait and none is left without its parent.
 */
export class Reporter {
  readonly trace: Trace;
  private readonly shared: SharedAttributes;

  constructor(
    private readonly context: Pick<ServiceContext, 'spans' | 'clock'>,
    private readonly outbox: Outbox,
    private readonly run: RunIdentity & Pick<Handover, 'redactor'>,
  ) {
    this.trace = traceOf(run);
    this.shared = { attributes: runAttributes(run.id, run.spec) };
  }

  /** Resolves once the batch's events are safe. Sent again, they have the same ids. */
  async publish({ number, opened, retrying, ended }: StepBatch): Promise<void> {
    const steps = [
      ...ended.map(endedStep),
      ...opened.map((record) => openStep(record, 'RUNNING')),
      ...retrying.map((record) => openStep(record, 'RETRYING')),
    ];
    const events = stepEvents(this.run, this.redacted(steps), {
      at: new Date(this.context.clock()),
      idOf: (type) => derivedId(this.run.id, `${type} ${number}`),
    });
    await this.outbox.send(events.map((event) => ({ event, trace: this.trace })));
  }

  /** Tells of these batches together. Only the transaction that ends the run may store the events. */
  eventsAtEnd(batches: StepBatch[]): TracedEvent[] {
    const steps = batches.flatMap(({ ended }) => ended.map(endedStep));
    const events = stepEvents(this.run, this.redacted(steps), {
      at: new Date(this.context.clock()),
      idOf: (type) => derivedId(this.run.id, `${type} end`),
    });
    return events.map((event) => ({ event, trace: this.trace }));
  }

  /** Says only which steps have started. Their ends follow, so losing this loses no history. */
  announce(batch: StepBatch): void {
    this.publish({ ...batch, retrying: [], ended: [] }).catch(() => {});
  }

  writeSpans({ ended }: StepBatch): void {
    for (const record of ended) {
      const { spanId, startedAt, errorClass = null } = record;
      this.writeSpan('step', record, {
        spanId,
        startedAt,
        durationMs: durationOf(record),
        errorClass,
      });
    }
  }

  private redacted(steps: PlacedStep[]): PlacedStep[] {
    const { redactor } = this.run;
    return redactor ? steps.map((step) => redactedStep(redactor, step)) : steps;
  }

  /** An attempt that does not end its step has a span of its own. */
  writeSpan(kind: 'step' | 'attempt', { step }: StepRecord, span: EndedSpan): void {
    const { spanId: id, startedAt, durationMs, errorClass } = span;
    const [template, shared] = [stepTemplate(kind, step, errorClass), this.shared];
    this.context.spans.write({ id, template, shared, startedAt, durationMs }, this.trace);
  }
}

interface EndedSpan {
  spanId: string | undefined;
  startedAt: number;
  durationMs: number;
  errorClass: string | null;
}

function durationOf({ step, lasted, startedAt, endedAt = startedAt }: StepRecord): number {
  return lasted ? Math.max(0, endedAt - startedAt) : step.durationMs;
}

function endedStep(record: StepRecord): PlacedStep {
  const { step, place, startedAt, attempts, notes } = record;
  const { nodeId, type, status, branch, output, error, logs, within } = step;
  return {
    nodeId,
    type,
    status,
    branch,
    output,
    error,
    logs: logs.concat(notes),
    durationMs: durationOf(record),
    within,
    startedAt: new Date(startedAt).toISOString(),
    attempts,
    place,
    isRejection: (record.errorClass === 'rejected' && branch === null) || undefined,
    isCancelled: record.errorClass === CANCELLED || undefined,
  };
}

function openStep(record: StepRecord, status: 'RUNNING' | 'RETRYING'): PlacedStep {
  const error = record.attempts.at(-1)?.error ?? null;
  return Object.assign(endedStep(record), {
    status,
    branch: null,
    output: null,
    error,
    durationMs: 0,
    ...(status === 'RETRYING' && record.retry),
  });
}
