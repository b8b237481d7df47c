import { setImmediate as nextTurn } from 'node:timers/promises';
import { SpanStatusCode, type Attributes, type Span, type Tracer } from '@opentelemetry/api';
import {
  StepError,
  type Effects,
  type HttpReply,
  type RequestCall,
  type Step,
  type StepEffects,
} from '@penstock/graph';
import { childTrace, type Trace } from '@penstock/service-kit';

export const CANCELLED = 'cancelled';

/** What all the steps of one run share. */
export interface RunSurroundings {
  tracer: Tracer;
  /** On each span, so that a search for any of them finds the step. */
  attributes: Attributes;
  signal(): AbortSignal;
  request(nodeId: string, call: RequestCall, trace: Trace): Promise<HttpReply>;
}

export function cancelled(): StepError {
  const message = 'The caller went away, or its deadline passed';
  return new StepError(CANCELLED, message, { ends: 'run' });
}

/** Notes how a step or a run ended. A rule that says no has worked, so that is no error. */
export function markOutcome(span: Span, errorClass: string | null): void {
  if (errorClass === null) return;
  span.setAttribute('penstock.error.class', errorClass);
  // The message may quote the payload, so it stays out of the span.
  if (errorClass !== 'rejected') {
    span.setStatus({ code: SpanStatusCode.ERROR, message: errorClass });
  }
}

/**
 * The effects of a run that happens within its call: a span for each step, and requests sent now.
 */
export class InlineEffects implements Effects {
  constructor(
    protected readonly run: RunSurroundings,
    private readonly parent: Trace,
  ) {}

  beginStep(step: Readonly<Step>): StepEffects {
    return new InlineStep(this.run, step, this.parent);
  }

  async yieldTurn(): Promise<void> {
    await nextTurn();
    if (this.run.signal().aborted) throw cancelled();
  }
}

class InlineStep extends InlineEffects implements StepEffects {
  private readonly span: Span;

  constructor(
    run: RunSurroundings,
    private readonly step: Readonly<Step>,
    parent: Trace,
  ) {
    super(run, parent);
    this.span = run.tracer.startSpan(`step ${step.nodeId}`, undefined, parent);
    this.span.setAttributes(run.attributes);
    this.span.setAttribute('penstock.node.id', step.nodeId);
    this.span.setAttribute('penstock.node.type', step.type);
  }

  override beginStep(nested: Readonly<Step>): StepEffects {
    return new InlineStep(this.run, nested, childTrace(this.span));
  }

  request(call: RequestCall): Promise<HttpReply> {
    return this.run.request(this.step.nodeId, call, childTrace(this.span));
  }

  end(errorClass: string | null): void {
    if (this.step.branch !== null) this.span.setAttribute('penstock.step.branch', this.step.branch);
    markOutcome(this.span, errorClass);
    this.span.end();
  }
}
