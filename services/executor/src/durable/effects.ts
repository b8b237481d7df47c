import {
  StepError,
  type Action,
  type Effects,
  type HttpReply,
  type RequestCall,
  type RetryPolicy,
  type Step,
  type StepEffects,
} from '@penstock/graph';
import { printJson, type JsonObject } from '@penstock/json';
import type { ChildAnswer } from '../ending/answers';
import { Attempts } from './attempts';
import type { DurableRun } from './durable-run';
import type { ChildAction } from './performer';
import type { Tried } from './retries';
import type { StepRecord } from './stretches';

/** The effects of a durable run: each goes through Restate's journal, and none is repeated. */
export class DurableEffects implements Effects {
  /** How many steps have begun here, for each element of a `for-each`. */
  private readonly begun = new Map<number | undefined, number>();

  constructor(
    protected readonly run: DurableRun,
    private readonly place: number[] = [],
  ) {}

  beginStep(step: Readonly<Step>, retry: RetryPolicy): StepEffects {
    const element = step.within?.index;
    const index = this.begun.get(element) ?? 0;
    this.begun.set(element, index + 1);
    const place = element === undefined ? [index] : [...this.place, element, index];
    return new DurableStep(this.run, this.run.stretches.begin(step, place), retry);
  }

  yieldTurn(): Promise<void> | undefined {
    return this.run.scheduler.yieldTurn();
  }
}

class DurableStep extends DurableEffects implements StepEffects {
  private readonly attempts: Attempts;

  constructor(
    run: DurableRun,
    private readonly record: StepRecord,
    retry: RetryPolicy,
  ) {
    super(run, record.place);
    this.attempts = new Attempts(run, record, retry);
  }

  request(call: RequestCall): Promise<HttpReply> {
    const { keys, performer } = this.run;
    const { method, url, headers, body = '' } = call.shown;
    // The order in which a graph lists its headers is no part of the request.
    const lines = Object.entries(headers).map(String).toSorted();
    const key = keys.next(printJson([call.connection, method, url, lines]) + body);
    return this.attempts.untilSettled((trace) => performer.request(call, key, trace));
  }

  async act(action: Action): Promise<JsonObject> {
    const { keys, performer, subjects, handover, written } = this.run;
    if (action.kind === 'write-status' && !handover.facts.subject) {
      this.record.notes.push('The run has no subject to write this to');
      return {};
    }
    const key = keys.next(printJson(action)).loose;
    if (action.kind === 'wait') return this.wait(action, key);
    if (action.kind === 'call-pipeline') return this.callPipeline(action, key);

    const result = await this.attempts.untilSettled(() =>
      performer.once(key, () => subjects.perform(handover, action, key)),
    );
    if (action.kind === 'write-status') written.add(action.entry);
    return result;
  }

  end(errorClass: string | null): void {
    this.run.stretches.end(this.record, errorClass);
  }

  /** A replay recalls the instant, which has passed, and so does not wait a second time. */
  private async wait(action: Extract<Action, { kind: 'wait' }>, key: string): Promise<JsonObject> {
    const { performer, journal, clock } = this.run;
    const begin = async () => {
      await this.run.note();
      if ('until' in action) return { until: action.until };
      return { until: new Date(clock() + action.durationMs).toISOString() };
    };
    const result = await this.attempts.untilSettled(() => performer.once(key, begin), {
      thenWaits: true,
    });
    await journal.sleep(Date.parse(result.until) - clock());
    return result;
  }

  private async callPipeline(action: ChildAction, key: string): Promise<JsonObject> {
    const { performer, journal, results } = this.run;
    const awakeable = journal.awakeable<ChildAnswer>();
    const begin = async (): Promise<Tried<JsonObject>> => {
      const recalled = await performer.recall<JsonObject>(key);
      if (recalled) return recalled;
      await this.run.note();
      return { value: { runId: await performer.startChild(action, key, awakeable.id) } };
    };
    const started = await this.attempts.untilSettled(begin, { thenWaits: true });
    if ('output' in started) return started;

    const { status, output, errorClass, reason } = await awakeable.answer();
    if (status !== 'SUCCEEDED') {
      const verb = status === 'FAILED' ? `failed: ${reason}` : `was ${status.toLowerCase()}`;
      const cause = status === 'FAILED' && errorClass ? errorClass : 'child';
      throw new StepError(cause, `The child "${action.pipeline}" ${verb}`, { output: started });
    }
    const result = { ...started, output };
    results.set(key, result);
    return result;
  }
}
