import { AGENT_PIPELINE, fullNodeId } from '@penstock/api';
import type {
  Action,
  Effects,
  Element,
  HttpReply,
  QuotaTake,
  RequestCall,
  RetryPolicy,
  Step,
  StepEffects,
} from '@penstock/graph';
import { printJson, type JsonObject } from '@penstock/json';
import { derivedId } from '@penstock/service-kit';
import type { ChildAnswer } from '../../runs/store/answer';
import type { EffectContext } from '../../runs/store/run';
import { noted } from '../../shared/records/redaction';
import { asStepError, awaitApproval } from './approvals';
import { Attempts } from './attempts';
import { cancelChild, resultOf, startChild, type ChildAction } from './children';
import type { DurableRun } from './durable-run';
import { attemptRequest, describeRequest } from './requests';
import type { Tried } from './retries';
import type { StepRecord } from './step-batches';

/** Where in a run a graph is being walked. */
interface Site {
  /** The start of its steps' places. */
  place: number[];
  /** That of the element which it is walked for. */
  context: EffectContext;
  /**
   * The nearest context in which effects come in a fixed order. They are named there, so elements
   * that run one by one are told apart by order alone, which survives any edit of their list.
   */
  orderedContext: EffectContext;
  /** For each step around it that has an undo, the names of the effects which that would undo. */
  undoScopes: EffectContext[][];
  /** Set if the graph is the undo of a step. */
  undoing?: { step: string; names: EffectContext[] };
}

/** The effects of a durable run: each goes through its journal, and none is repeated. */
export class DurableEffects implements Effects {
  constructor(
    private readonly run: DurableRun,
    private readonly site: Site,
    private readonly counter = { steps: 0 },
    /** An undo is counted among the steps of the outermost graph. */
    private readonly outermost = counter,
  ) {}

  static of(run: DurableRun): DurableEffects {
    const { context } = run.handover.spec.effects;
    return new DurableEffects(run, { place: [], context, orderedContext: context, undoScopes: [] });
  }

  beginStep(step: Readonly<Step>, retry: RetryPolicy, hasUndo: boolean): StepEffects {
    const { run, site } = this;
    const record = run.batches.begin(step, [...site.place, this.counter.steps++]);
    const undoScopes = hasUndo ? [...site.undoScopes, []] : site.undoScopes;
    const unlessUndoing = undoScopes.length > 0 ? 'finishes its attempt' : 'fails';
    const attempts = new Attempts(run, record, retry, site.undoing ? 'goes on' : unlessUndoing);
    return new DurableStep(
      run,
      hasUndo ? { ...site, undoScopes } : site,
      record,
      attempts,
      this.outermost,
    );
  }

  yieldTurn(): Promise<void> | undefined {
    return this.site.undoing ? undefined : this.run.journal.yieldTurn();
  }
}

class DurableStep implements StepEffects {
  constructor(
    private readonly run: DurableRun,
    private readonly site: Site,
    private readonly record: StepRecord,
    private readonly attempts: Attempts,
    private readonly outermost: { steps: number },
  ) {}

  forElement(element: Element): Effects {
    // Only Restate's journal records in which order elements that run side by side go on.
    if (element.isConcurrent) this.run.journal.waits();
    const context = this.run.names.ofElement(this.site.context, element);
    const site = {
      place: [...this.record.place, element.index],
      context,
      orderedContext: element.isConcurrent ? context : this.site.orderedContext,
      undoScopes: this.site.undoScopes,
    };
    return new DurableEffects(this.run, site, { steps: 0 }, this.outermost);
  }

  /** An undo's effects are named for this run alone, so they have their own keys, and no replay reuses them. */
  forUndo(): Effects {
    const name = derivedId(this.run.handover.id, `undo ${this.record.place.join('.')}`);
    const context = { byValue: name, byPosition: name };
    const undoing = {
      step: fullNodeId(this.record.step),
      names: this.site.undoScopes.at(-1) ?? [],
    };
    const site = { place: [], context, orderedContext: context, undoScopes: [], undoing };
    return new DurableEffects(this.run, site, this.outermost);
  }

  request(call: RequestCall): Promise<HttpReply> {
    const { deps, handover, memory } = this.run;
    const { organizationId } = handover;
    const description = describeRequest(call);
    const names = this.beginEffect(description);
    return this.attempts.untilSettled(names, async (trace, number) =>
      attemptRequest(
        deps,
        {
          organizationId,
          trace,
          queued: { runId: handover.id, step: this.record.place.join('.') },
        },
        { call, description, isRetry: number > 1 },
        await memory.recall(names),
      ),
    );
  }

  async act(action: Action): Promise<JsonObject | undefined> {
    const { deps, handover, written } = this.run;
    if (action.kind === 'write-status' && !handover.spec.subject) {
      this.record.notes.push('The run has no subject to write this to');
      return {};
    }
    if (action.kind === 'take-quota') {
      return handover.spec.isDry ? undefined : this.takeQuota(action);
    }
    const names = this.beginEffect(printJson(action));
    if (action.kind === 'wait') return this.wait(action, names);
    if (action.kind === 'wait-for-event') {
      return this.run.eventWaits.next(this.run, this.attempts, names, action);
    }
    if (action.kind === 'call-pipeline' || action.kind === 'agent') {
      return noted(handover.redactor, await this.callChild(action, names));
    }

    if (action.kind === 'approval') {
      const { attempts, record } = this;
      const approval = { attempts, place: record.place, names, ...action };
      return noted(handover.redactor, await awaitApproval(this.run, approval));
    }
    if (action.kind === 'notify') return this.notify(action.options, names);
    if (action.kind === 'record-measure') return this.recordMeasure(action.measure, names);

    const perform = (anchor: string) => deps.subjects.perform(handover, action, anchor);
    const result = await this.attempts.untilSettled(names, () => this.once(names, perform));
    if (action.kind === 'write-status') written.add(action.entry);
    return result;
  }

  end(errorClass: string | null): void {
    const { step } = this.record;
    if (errorClass !== null && step.branch !== null) {
      this.run.failures.noteFailure(fullNodeId(step));
    }
    const { undoing } = this.site;
    const { failures, memory, handover } = this.run;
    if (undoing && errorClass !== null) failures.noteFailedUndo(undoing.step);
    else for (const names of undoing?.names ?? []) memory.noteUndone(names, handover.id);
    this.run.batches.end(this.record, errorClass);
  }

  /** A replay recalls the instant, which has passed, and so does not wait a second time. */
  private async wait(action: Extract<Action, { kind: 'wait' }>, names: EffectContext) {
    const { clock } = this.run.deps;
    const waits = this.run.journal.waits();
    const begin = async () => {
      await waits.announce();
      if ('until' in action) return { until: action.until };
      return { until: new Date(clock() + action.durationMs).toISOString() };
    };
    const result = await this.attempts.untilSettled(names, () => this.once(names, begin), {
      thenWaits: true,
    });
    await waits.sleep(Date.parse(result.until) - clock());
    return result;
  }

  /** A run that fails gives this back, so a replay of it takes again. */
  private takeQuota(take: QuotaTake): Promise<JsonObject> {
    const { id: runId, organizationId, spec } = this.run.handover;
    const taker = { organizationId, runId, subject: spec.subject };
    return this.attempts.untilSettled(this.site.orderedContext, async () => ({
      value: await this.run.deps.quotas.take(taker, take),
    }));
  }

  private notify(options: JsonObject, names: EffectContext): Promise<JsonObject> {
    const { deps, handover: run } = this.run;
    return this.attempts.untilSettled(names, (trace) =>
      this.once(names, async (key) => {
        const origin = {
          organizationId: run.organizationId,
          run,
          key,
          trace,
          redactor: run.redactor,
        };
        return { deliveryId: await deps.people.notify(origin, options).catch(asStepError) };
      }),
    );
  }

  private recordMeasure(measure: JsonObject, names: EffectContext): Promise<JsonObject> {
    const { deps, handover } = this.run;
    return this.attempts.untilSettled(names, (trace) =>
      this.once(names, async (key) => {
        await deps.measures.recordFor(handover, measure, { key, trace }).catch(asStepError);
        return {};
      }),
    );
  }

  private async callChild(action: ChildAction, names: EffectContext): Promise<JsonObject> {
    const { deps, handover, memory } = this.run;
    const waits = this.run.journal.waits();
    const awakeable = waits.awakeable<ChildAnswer>();
    const pipeline = action.kind === 'agent' ? AGENT_PIPELINE : action.pipeline;
    const childNames = this.withinUndoScopes(this.run.names.ofChild(this.site.context, pipeline));

    const begin = async (): Promise<Tried<JsonObject>> => {
      const { anchor, value } = await memory.recall<JsonObject>(names);
      if (value) return { value, memo: { anchor }, recalled: true };
      await waits.announce();
      // Once a child has been undone, it must not find its earlier results.
      const { anchor: name } = await memory.recall(childNames);
      const context =
        name === childNames.byValue ? childNames : { byValue: name, byPosition: name };
      const call = {
        action,
        awakeableId: awakeable.id,
        context,
        volatile: this.run.names.volatile,
      };
      return { value: { runId: await startChild(deps, handover, call) } };
    };
    const started = await this.attempts.untilSettled(names, begin, { thenWaits: true });
    // What has been recalled holds more than the run's id.
    const { runId, ...recalled } = started;
    if (typeof runId !== 'string' || Object.keys(recalled).length > 0) return started;

    const answer = await awakeable
      .answer(this.attempts.waitOptions)
      .catch(async (cancellation: unknown) => {
        if (this.attempts.onCancellation !== 'finishes its attempt') throw cancellation;
        // The child may yet succeed, and must then be undone.
        await this.attempts.once(() => cancelChild(deps, runId));
        const last = await awakeable.answer({ isShielded: true });
        if (last.status !== 'SUCCEEDED') throw cancellation;
        return last;
      });
    this.run.failures.noteFailure(answer.handledFailure);
    const value = resultOf(action, started, answer);
    memory.note(names, { anchor: names.byValue, value });
    return value;
  }

  /** Does something, unless a run that this one replays has done it. */
  private async once<T>(
    names: EffectContext,
    work: (anchor: string) => Promise<T>,
  ): Promise<Tried<T>> {
    const { anchor, value } = await this.run.memory.recall<T>(names);
    const memo = { anchor };
    return value === undefined
      ? { value: await work(anchor), memo }
      : { value, memo, recalled: true };
  }

  /** Gives the names of the effect that this step is about to attempt. */
  private beginEffect(description: string): EffectContext {
    if (!this.site.undoing) this.run.failures.noteEffect(fullNodeId(this.record.step));
    return this.withinUndoScopes(this.run.names.next(this.site.orderedContext, description));
  }

  private withinUndoScopes(names: EffectContext): EffectContext {
    for (const scope of this.site.undoScopes) scope.push(names);
    return names;
  }
}
