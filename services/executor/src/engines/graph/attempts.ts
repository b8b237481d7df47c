import { StepError, type RetryPolicy } from '@penstock/graph';
import type { Json } from '@penstock/json';
import { derivedId, newSpanId, traceAt, type Trace } from '@penstock/service-kit';
import { REUSED } from '../../runs/store/effect-store';
import type { EffectContext } from '../../runs/store/run';
import type { DurableRun } from './durable-run';
import { asFailure, backoffAfter, type Tried } from './retries';
import type { WaitOptions } from './scheduler';
import type { StepRecord } from './step-batches';

type Attempt<T> = (trace: Trace, number: number) => Promise<Tried<T>>;

/** An attempt as the journal holds it. */
interface Attempted<T> extends Tried<T> {
  startedAt: number;
  endedAt: number;
  /** Set if the step's span is to have this id. */
  spanId?: string;
  /** Set if there is to be another. */
  backoffMs?: number | undefined;
}

/**
 * What a cancellation of the run does to a step. It `fails` most at once. One that has an undo
 * `finishes its attempt`, so that it is known whether there is anything to undo. An undo `goes on`.
 */
export type OnCancellation = 'fails' | 'finishes its attempt' | 'goes on';

/** The journal entries of one step: its attempts at an effect, and its suspensions. */
export class Attempts {
  private entries = 0;

  constructor(
    private readonly run: DurableRun,
    private readonly record: StepRecord,
    private readonly policy: RetryPolicy,
    readonly onCancellation: OnCancellation,
  ) {}

  /** For the step's waits. */
  get waitOptions(): WaitOptions {
    return { isShielded: this.onCancellation === 'goes on' };
  }

  /**
   * Tries until there is a value or a failure that another attempt would not fix. `thenWaits` says
   * that the step goes on after that.
   */
  async untilSettled<T extends Json>(
    names: EffectContext,
    attempt: Attempt<T>,
    { thenWaits = false } = {},
  ): Promise<T> {
    const { run, record } = this;
    for (let number = 1; ; number++) {
      const made = await this.makeInTurn(number, attempt, thenWaits);
      const error = made.problem ?? null;
      const startedAt = new Date(made.startedAt).toISOString();
      const durationMs = made.endedAt - made.startedAt;
      // Beginning a wait says nothing of how the step goes.
      if (!thenWaits) record.attempts.push({ startedAt, durationMs, error });
      if (made.backoffMs === undefined) {
        // A replay is given only the value of an effect that succeeded.
        if (made.memo) {
          run.memory.note(names, { ...made.memo, value: error ? undefined : made.value });
        }
        return this.settle(made, number);
      }

      record.retry = {
        nextAttemptAt: new Date(made.endedAt + made.backoffMs).toISOString(),
        maxAttempts: this.policy.maxAttempts,
      };
      run.batches.retry(record);
      await this.suspend(error);
      await run.journal
        .waits()
        .sleep(made.endedAt + made.backoffMs - run.deps.clock(), this.waitOptions);
    }
  }

  /**
   * Tells the run store of the failure that is to be retried, or with null that it is over.
   * `answered` is a step that no longer waits for people.
   */
  async suspend(retrying: string | null, answered?: string): Promise<void> {
    const waits = this.run.journal.waits();
    await this.once(() => waits.announce(retrying, answered));
  }

  /** Does some work of ours in an entry of its own. It is no attempt at the step's effect. */
  async once(work: () => Promise<void>): Promise<void> {
    const isShielded = this.onCancellation !== 'fails';
    await this.run.journal.entry(this.nextName(), () => work().then(() => null), { isShielded });
  }

  /** Waiting for a turn uses up no attempt. */
  private async makeInTurn<T extends Json>(
    number: number,
    attempt: Attempt<T>,
    thenWaits: boolean,
  ) {
    const { journal, deps } = this.run;
    for (;;) {
      const made = await this.journaled(() => this.make(number, attempt), thenWaits);
      if (made.deferredMs === undefined) return made;
      await journal.waits().sleep(made.endedAt + made.deferredMs - deps.clock(), this.waitOptions);
    }
  }

  private async settle<T>(made: Attempted<T>, number: number): Promise<T> {
    const { value, errorClass = 'failed', problem = '', recalled, spanId } = made;
    this.record.spanId = spanId;
    if (recalled) this.record.notes.push(REUSED);
    if (number > 1) await this.suspend(null);
    if (value !== undefined) return value;
    throw new StepError(errorClass, problem);
  }

  private journaled<T>(work: () => Promise<T>, thenWaits: boolean): Promise<T> {
    const { journal, handover, deps, cutOff } = this.run;
    const name = this.nextName();
    const { lineage } = handover.spec.effects;
    const salvaging = (isRepeat: boolean) =>
      deps.effects.salvaging(
        {
          lineage,
          key: derivedId(handover.id, name),
          isRepeat,
          cutOff,
          redactor: handover.redactor,
        },
        work,
      );
    const isShielded =
      this.onCancellation === 'goes on' ||
      (this.onCancellation === 'finishes its attempt' && !journal.isCancelled);
    return journal.entry(name, salvaging, {
      brief: thenWaits ? undefined : this.record,
      isShielded,
    });
  }

  /**
   * What the attempt does is traced below a span that is written afterwards. That is the step's own
   * if the step ends here, and otherwise one for the attempt, written at once.
   */
  private async make<T extends Json>(number: number, attempt: Attempt<T>): Promise<Attempted<T>> {
    const { reporter, cutOff } = this.run;
    const { clock } = this.run.deps;
    const spanId = newSpanId();
    const startedAt = clock();
    const tried = await attempt(traceAt(reporter.trace, spanId), number).catch(asFailure<T>);
    // Before its entry is sealed, so that a replay knows of these values too.
    this.run.handover.redactor?.noteResult(tried.value);
    const times = { startedAt, endedAt: clock() };
    if (tried.deferredMs !== undefined) {
      await this.run.journal.waits().announce();
      return { ...tried, ...times };
    }
    const backoffMs = backoffAfter(number, tried, this.policy);
    if (backoffMs === undefined && !cutOff.aborted) return { ...tried, ...times, spanId };

    const ofReply = this.record.step.type === 'grpc-request' ? 'grpc' : 'http';
    const errorClass = tried.errorClass ?? (tried.problem ? ofReply : null);
    const durationMs = times.endedAt - startedAt;
    reporter.writeSpan('attempt', this.record, { spanId, startedAt, durationMs, errorClass });
    return backoffMs === undefined
      ? { ...tried, ...times }
      : { problem: tried.problem, ...times, backoffMs };
  }

  private nextName(): string {
    return `${this.record.place.join('.')}/${++this.entries}`;
  }
}
