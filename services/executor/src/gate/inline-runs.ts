import type { Attributes } from '@opentelemetry/api';
import {
  isUnavailable,
  NOT_DURABLE,
  type ApiError,
  type RunDocument,
  type SubjectDocument,
} from '@penstock/api';
import { runGraph, StepError, type Graph, type HttpReply, type RunResult } from '@penstock/graph';
import { printJson, type JsonObject } from '@penstock/json';
import {
  childTrace,
  idMaker,
  timeOfId,
  traceIdOf,
  type MemberCall,
  type Outbox,
  type ServiceContext,
  type Trace,
} from '@penstock/service-kit';
import { askerOf, type Catalog, type Environment } from '../shared/catalog/catalog';
import type { CompiledPipeline } from '../shared/catalog/compile';
import type { RequestSender } from '../shared/egress/sender';
import { CANCELLED } from '../shared/records/cancellation';
import { markOutcome, runAttributes } from '../shared/records/spans';
import { InlineEffects, type RunSurroundings } from './inline-effects';
import { runEndedEvent, type EndedRun } from './record';
import { Recorder } from './recorder';

export interface InlineRun {
  kind: 'GATE' | 'TEST';
  /** A draft has a graph, and may lack the rest. */
  pipeline: Partial<CompiledPipeline> & { graph: Graph };
  input: JsonObject;
  /** The size of the text that the input came in, which saves measuring it. */
  inputBytes?: number;
  subject?: SubjectDocument | null;
  correlationId?: string | null;
  /** Replies that stand in for requests and children, by full node id. */
  mocks?: ReadonlyMap<string, HttpReply>;
  /** Of the requests without a mock, only GET, HEAD and OPTIONS are sent. */
  onlySafeMethods?: boolean;
}

export interface FinishedRun {
  run: RunDocument;
  /** The run, printed. */
  json: string;
}

interface InlineRunsDependencies {
  catalog: Catalog;
  sender: RequestSender;
  outbox: Outbox;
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
    this.recorder = new Recorder(deps.outbox);
  }

  /** Runs a graph. Its record is safe before this resolves. */
  async run(call: MemberCall, request: InlineRun): Promise<FinishedRun> {
    const environment = await this.deps.catalog.environment(askerOf(call));
    const id = this.newId();
    const attributes = runAttributes(id, {
      organizationName: call.caller.organizationName,
      pipelineKey: request.pipeline.key,
      version: request.pipeline.version,
      subject: request.subject,
    });
    const name = `run ${request.pipeline.key ?? 'draft'}`;
    const span = this.context.tracer.startSpan(name, { attributes }, call.trace);
    const trace = childTrace(span, call.trace);
    try {
      const startedAt = new Date(timeOfId(id)).toISOString();
      const started = { id, startedAt, call, request, environment, attributes, trace };
      const { result, outage } = await this.interpret(started);
      const run = toEndedRun(started, result, this.context.clock());
      span.setAttribute('penstock.run.status', run.status);
      markOutcome(span, run.errorClass);

      const json = printJson(run);
      const event = runEndedEvent(call.caller.organizationId, run, json);
      await this.recorder.record({ event, trace }, json.length);
      if (outage) throw outage;
      return { run, json };
    } finally {
      span.end();
    }
  }

  private async interpret(started: StartedRun) {
    const { id, startedAt, call, request, environment, attributes, trace } = started;
    let outage: ApiError | undefined;
    const surroundings: RunSurroundings = {
      spans: this.context.spans,
      timeOrigin: Date.now() - performance.now(),
      attributes,
      signal: call.signal,
      mocks: request.mocks,
      onlySafeMethods: request.onlySafeMethods ?? false,
      turnStartedAt: performance.now(),
      request: async (requestCall, stepTrace) => {
        const sender = { ...askerOf(call), trace: stepTrace, gone: call.signal() };
        try {
          return await this.deps.sender.send(requestCall, sender, environment);
        } catch (error) {
          if (!isUnavailable(error)) throw error;
          // An outage of ours is not the graph's to handle: no `onError` may turn it into a pass.
          outage = error;
          throw new StepError('unavailable', error.message, { ends: 'run' });
        }
      },
    };

    const result = await runGraph(request.pipeline.graph, {
      id,
      startedAt,
      input: request.input,
      inputBytes: request.inputBytes,
      variables: environment.variables,
      limits: this.context.settings.limits,
      effects: new InlineEffects(surroundings, trace),
    });
    return { result, outage };
  }
}

interface StartedRun {
  id: string;
  startedAt: string;
  call: MemberCall;
  request: InlineRun;
  environment: Environment;
  attributes: Attributes;
  trace: Trace;
}

function toEndedRun(started: StartedRun, result: RunResult, now: number): EndedRun {
  const { id, startedAt, call, request, trace } = started;
  const { pipeline } = request;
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
    errorClass: result.errorClass,
    statusEntries: result.statusEntries,
    emittedEvents: result.emittedEvents,
    steps: result.steps,
    subject: request.subject ?? null,
    correlationId: request.correlationId || null,
    traceId: traceIdOf(trace),
    startedAt,
    finishedAt: new Date(Math.max(now, timeOfId(id))).toISOString(),
    kind: request.kind,
    trigger: pipeline.trigger ?? null,
    startedBy: call.caller.actor,
    ...NOT_DURABLE,
  };
}
