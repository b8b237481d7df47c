import {
  isUnavailable,
  NOT_DURABLE,
  type ApiError,
  type RunDocument,
  type Side,
  type SubjectDocument,
} from '@penstock/api';
import { runGraph, StepError, type Graph, type HttpReply, type RunResult } from '@penstock/graph';
import { printPair, type JsonObject } from '@penstock/json';
import {
  idMaker,
  newSpanId,
  Redactor,
  timeOfId,
  traceAt,
  traceIdOf,
  type MemberCall,
  type Outbox,
  type ServiceContext,
  type SharedAttributes,
  type Trace,
} from '@penstock/service-kit';
import { sideOf, type Candidate } from '../shared/catalog/canary';
import { askerOf, type Catalog, type Environment } from '../shared/catalog/catalog';
import type { CompiledPipeline } from '../shared/catalog/compile';
import type { RequestSender } from '../shared/egress/sender';
import type { Quotas } from '../shared/quotas/quotas';
import { CANCELLED } from '../shared/records/cancellation';
import { indexedValues } from '../shared/records/indexed-values';
import { noted, redactedRun } from '../shared/records/redaction';
import { runAttributes, runTemplate } from '../shared/records/spans';
import type { Callees } from './callees';
import { InlineEffects, type RunSurroundings } from './inline-effects';
import { runEndedEvent, type EndedRun } from './record';
import { Recorder } from './recorder';

/** What a run needs of the call that it happens in. */
export type InlineCall = Pick<MemberCall, 'caller' | 'trace' | 'signal'>;

interface Runnable {
  graph: Graph;
  callees?: Callees | undefined;
}

export interface InlineRun {
  kind: 'GATE' | 'TEST';
  /** A draft has a graph, and may lack the rest. */
  pipeline: Partial<Pick<CompiledPipeline, 'id' | 'key' | 'trigger' | 'version' | 'index'>> &
    Runnable & { candidate?: Candidate<Runnable> | undefined };
  input: JsonObject;
  /** The size of the text that the input came in, which saves measuring it. */
  inputBytes?: number;
  subject?: SubjectDocument | null;
  correlationId?: string | null;
  /** Replies that stand in for requests and children, by full node id. */
  mocks?: ReadonlyMap<string, HttpReply>;
  /** Of the requests without a mock, only GET, HEAD and OPTIONS are sent. */
  onlySafeMethods?: boolean;
  takesQuotas?: boolean;
  /** That of the run which asks, if it has one. It learns what this run redacts. */
  redactor?: Redactor | undefined;
}

export interface FinishedRun {
  run: RunDocument;
  /** The run, printed. */
  json: string;
}

interface InlineRunsDependencies {
  catalog: Pick<Catalog, 'environment'>;
  sender: RequestSender;
  quotas: Pick<Quotas, 'take' | 'giveBack'>;
  outbox: Pick<Outbox, 'sendPacked'>;
}

/** Runs that start and end within one call: gates and tests. */
export class InlineRuns {
  private readonly newId: () => string;
  private readonly recorder: Recorder;

  constructor(
    private readonly context: ServiceContext,
    private readonly deps: InlineRunsDependencies,
  ) {
    this.newId = idMaker(context.clock);
    this.recorder = new Recorder(context.scheduler, deps.outbox);
  }

  /** Runs a graph. Its record is safe before this resolves. */
  async run(call: InlineCall, request: InlineRun): Promise<FinishedRun> {
    const environment = await this.deps.catalog.environment(askerOf(call));
    const [id, spanId, since] = [this.newId(), newSpanId(), performance.now()];
    const attributes = runAttributes(id, {
      organizationName: call.caller.organizationName,
      pipelineKey: request.pipeline.key,
      version: request.pipeline.version,
      subject: request.subject,
    });
    const [shared, trace] = [{ attributes }, traceAt(call.trace, spanId)];
    const { id: pipelineId = '', candidate } = request.pipeline;
    const side =
      candidate && request.kind === 'GATE'
        ? sideOf(pipelineId, candidate, { id, subject: request.subject })
        : undefined;
    const started = {
      id,
      side,
      runnable: (side?.candidate && candidate?.canary) || request.pipeline,
      startedAt: new Date(timeOfId(id)).toISOString(),
      call,
      request,
      environment,
      shared,
      trace,
      redactor: redactorOf(request, environment),
      mayHoldQuota: false,
    };
    let hasSucceeded = false;
    try {
      const finished = await this.runAndRecord(started, { spanId, since });
      hasSucceeded = finished.run.status === 'SUCCEEDED';
      return finished;
    } finally {
      if (started.mayHoldQuota && !hasSucceeded) await this.deps.quotas.giveBack(id);
    }
  }

  private async runAndRecord(
    started: StartedRun,
    span: { spanId: string; since: number },
  ): Promise<FinishedRun> {
    const { clock, spans } = this.context;
    const { id, call, shared, trace } = started;
    const { result, outage } = await this.interpret(started);
    const run = toEndedRun(started, result, clock());
    if (started.side) Object.assign(run, started.side);
    // The caller gets the real values, and the record does not.
    const kept = started.redactor ? redactedRun(started.redactor, run) : run;
    const { index } = started.request.pipeline;
    if (index) run.index = kept.index = indexedValues(index, kept.input);
    const [json, keptJson] = printPair(run, kept);
    const event = runEndedEvent(call.caller.organizationId, kept, keptJson);
    try {
      await this.recorder.record({ event, trace }, json.length);
    } finally {
      const [template, durationMs] = [runTemplate(run), performance.now() - span.since];
      spans.write(
        { id: span.spanId, template, shared, startedAt: timeOfId(id), durationMs },
        call.trace,
      );
    }
    if (outage) throw outage;
    return { run, json };
  }

  private async interpret(started: StartedRun) {
    const { id, startedAt, call, request, environment, shared, trace, redactor } = started;
    const now = performance.now();
    let outage: ApiError | undefined;
    // An outage of ours is not the graph's to handle: no `onError` may turn it into a pass.
    const endOnOutage = (error: unknown): never => {
      if (!isUnavailable(error)) throw error;
      outage = error;
      throw new StepError('unavailable', error.message, { ends: 'run' });
    };
    const surroundings: RunSurroundings = {
      spans: this.context.spans,
      timeOrigin: Date.now() - now,
      shared,
      signal: call.signal,
      mocks: request.mocks,
      onlySafeMethods: request.onlySafeMethods ?? false,
      callees: started.runnable.callees,
      turnStartedAt: now,
      request: (requestCall, stepTrace) => {
        const sender = { ...askerOf(call), trace: stepTrace, gone: call.signal() };
        const replying = this.deps.sender.send(requestCall, sender, environment).catch(endOnOutage);
        return redactor ? replying.then((reply) => noted(redactor, reply)) : replying;
      },
      takeQuota: (take) => {
        if (!request.takesQuotas) return undefined;
        started.mayHoldQuota = true;
        const taker = {
          organizationId: call.caller.organizationId,
          runId: id,
          subject: request.subject,
        };
        return this.deps.quotas.take(taker, take).catch(endOnOutage);
      },
    };

    const result = await runGraph(started.runnable.graph, {
      id,
      startedAt,
      input: request.input,
      inputBytes: request.inputBytes,
      variables: environment.variables,
      limits: this.context.settings.limits,
      onWrite: redactor && ((value, at) => redactor.note(value, at)),
      effects: new InlineEffects(surroundings, trace),
    });
    return { result, outage };
  }
}

interface StartedRun {
  id: string;
  side: Side | undefined;
  /** The graph in force, or its canary. */
  runnable: Runnable;
  startedAt: string;
  call: InlineCall;
  request: InlineRun;
  environment: Environment;
  shared: SharedAttributes;
  trace: Trace;
  redactor: Redactor | undefined;
  /** It has asked for some, even if no answer came. */
  mayHoldQuota: boolean;
}

function redactorOf({ redactor, input, mocks }: InlineRun, { redactPaths }: Environment) {
  if (!redactor && redactPaths.length === 0) return undefined;
  const own = redactor ?? new Redactor(redactPaths, { expectsEchoes: false });
  for (const mock of mocks?.values() ?? []) own.noteResult(mock);
  return own.note(input);
}

function toEndedRun(started: StartedRun, result: RunResult, now: number): EndedRun {
  const { id, startedAt, call, request, trace } = started;
  const { pipeline } = request;
  const finishedAt = now > timeOfId(id) ? new Date(now).toISOString() : startedAt;
  const wasCancelled = result.errorClass === CANCELLED && call.signal().aborted;
  return {
    id,
    pipelineId: pipeline.id ?? null,
    pipelineKey: pipeline.key ?? null,
    version: pipeline.version ?? null,
    status: wasCancelled ? 'CANCELLED' : result.status,
    input: request.input,
    output: result.output,
    reasons: result.reasons,
    violations: result.violations,
    errorClass: result.errorClass,
    statusEntries: result.statusEntries,
    emittedEvents: result.emittedEvents,
    steps: result.steps,
    subject: request.subject ?? null,
    correlationId: request.correlationId || null,
    traceId: traceIdOf(trace),
    startedAt,
    finishedAt,
    kind: request.kind,
    trigger: pipeline.trigger ?? null,
    startedBy: call.caller.actor,
    ...NOT_DURABLE,
  };
}
