import { setImmediate as nextTurn } from 'node:timers/promises';
import { fullNodeId } from '@penstock/api';
import {
  mockedResult,
  StepError,
  type Action,
  type Callee,
  type Effects,
  type HttpReply,
  type QuotaTake,
  type RequestCall,
  type Step,
  type StepEffects,
} from '@penstock/graph';
import type { JsonObject } from '@penstock/json';
import {
  newSpanId,
  traceAt,
  type SharedAttributes,
  type Spans,
  type Trace,
} from '@penstock/service-kit';
import { cancelled } from '../shared/records/cancellation';
import { stepTemplate } from '../shared/records/spans';
import type { Callees } from './callees';

const SAFE_METHODS = new Set(['GET', 'HEAD', 'OPTIONS']);

/** The longest that a run computes before it lets other work have a turn. */
const TURN_MS = 10;

/** What all the steps of one run share. */
export interface RunSurroundings {
  spans: Spans;
  /** Added to `performance.now()`, it gives the time. */
  timeOrigin: number;
  shared: SharedAttributes;
  /** Replies that stand in for requests, children, approvals and agents, by full node id. */
  mocks: ReadonlyMap<string, HttpReply> | undefined;
  /** A request that may change something fails its step, unless it has a mock. */
  onlySafeMethods: boolean;
  callees: Callees | undefined;
  turnStartedAt: number;
  signal(): AbortSignal;
  request(call: RequestCall, trace: Trace): Promise<HttpReply>;
  /** Gives `undefined` in a run that takes nothing. */
  takeQuota(take: QuotaTake): Promise<JsonObject> | undefined;
}

/**
 * The effects of a run that happens within its call: a span for each step, requests sent now, and
 * no action carried out but taking from a quota.
 */
export class InlineEffects implements Effects {
  private stepStartedAt = 0;

  constructor(
    private readonly run: RunSurroundings,
    private readonly parent: Trace,
  ) {}

  beginStep(step: Readonly<Step>): StepEffects {
    this.stepStartedAt = performance.now();
    return new InlineStep(this.run, step, this.parent, this.stepStartedAt);
  }

  yieldTurn(): Promise<void> | undefined {
    const now = this.stepStartedAt;
    if (now - this.run.turnStartedAt < TURN_MS) return undefined;
    this.run.turnStartedAt = now;
    return nextTurn().then(() => {
      if (this.run.signal().aborted) throw cancelled();
    });
  }
}

class InlineStep implements StepEffects {
  /** Most steps have nothing below them, and so need no id before their end. */
  private spanId: string | undefined;

  constructor(
    private readonly run: RunSurroundings,
    private readonly step: Readonly<Step>,
    private readonly parent: Trace,
    private readonly startedAt: number,
  ) {}

  forElement(): Effects {
    return new InlineEffects(this.run, this.below());
  }

  async request(call: RequestCall): Promise<HttpReply> {
    const mock = this.run.mocks?.get(fullNodeId(this.step));
    if (mock) return mock;
    const { method, url } = call.shown;
    if (!this.run.onlySafeMethods || SAFE_METHODS.has(method)) {
      return this.run.request(call, this.below());
    }
    const action = `Give "${fullNodeId(this.step)}" a mock, or test with send: true (--send)`;
    throw new StepError('not_sent', `A test does not send ${method} ${url}. ${action}`);
  }

  callee(pipeline: string): Callee | undefined {
    return this.run.mocks?.has(fullNodeId(this.step)) ? undefined : this.run.callees?.get(pipeline);
  }

  async act(action: Action): Promise<JsonObject | undefined> {
    if (action.kind === 'take-quota') return this.run.takeQuota(action);
    const mock = this.run.mocks?.get(fullNodeId(this.step));
    return mock && mockedResult(action, mock);
  }

  end(errorClass: string | null): void {
    const { run, step, spanId: id } = this;
    const template = stepTemplate('step', step, errorClass);
    const startedAt = run.timeOrigin + this.startedAt;
    run.spans.write(
      { id, template, shared: run.shared, startedAt, durationMs: step.durationMs },
      this.parent,
    );
  }

  private below(): Trace {
    return traceAt(this.parent, (this.spanId ??= newSpanId()));
  }
}
