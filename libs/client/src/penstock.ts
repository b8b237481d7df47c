import { createHash } from 'node:crypto';
import type { MessageInitShape } from '@bufbuild/protobuf';
import { durationFromMs, type Duration } from '@bufbuild/protobuf/wkt';
import { Code, ConnectError, createClient, type Transport } from '@connectrpc/connect';
import { createConnectTransport } from '@connectrpc/connect-node';
import {
  BlobService,
  BulkActionService,
  DurableRunService,
  EventService,
  GateService,
  RunService,
  WatchService,
  type BulkAction,
  type Event,
  type ListRunsRequestSchema,
  type ReplayPoint,
  type Run,
} from '@penstock/api';
import { blobChunks, checkedChunks, type BlobRef } from '@penstock/api/blobs';
import { parsePlain } from '@penstock/json';
import { callOf, present, waitOut, waitRequestOf, type CallOptions, type KnownRun } from './calls';
import {
  requestOf,
  textOf,
  type NewEvent,
  type NewMeasure,
  type Payload,
  type Subject,
} from './events';
import { gateResultOf, type GateResult } from './gates';

const NO_TIMEOUT = 0;
/** A start that waits is kept short, since its caller has no run id to go on with if it is cut off. */
const FIRST_WAIT_MS = 1000;

export interface PenstockOptions {
  url: string;
  /** Or a person's OIDC token. */
  apiKey: string;
  /** Chooses among a person's memberships. */
  organization?: string | undefined;
  /**
   * For calls that do not wait or watch. The default is 35 seconds, past a gate's slowest request.
   */
  timeoutMs?: number;
}

interface Labels {
  subject?: Subject;
  correlationId?: string;
}

interface Target {
  idempotencyKey?: string | undefined;
  /** An object's key or a workflow's id. */
  targetKey?: string | undefined;
}

type StartOptions = Labels & CallOptions & Target & { handler?: string };

type RunSearch = MessageInitShape<typeof ListRunsRequestSchema>;
type GateOptions = CallOptions & { requirePipeline?: boolean };

/** What other teams' services need of Penstock. A call that fails throws a `ConnectError`. */
export class Penstock {
  private readonly transport: Transport;
  private readonly firstWaitMs: number;

  constructor({ url, apiKey, organization, timeoutMs = 35_000 }: PenstockOptions) {
    if (!URL.canParse(url) || !apiKey) {
      throw new TypeError('Give the url of Penstock, and an apiKey');
    }
    this.firstWaitMs = Math.min(FIRST_WAIT_MS, timeoutMs / 2);
    this.transport = createConnectTransport({
      baseUrl: url,
      httpVersion: '1.1',
      defaultTimeoutMs: timeoutMs,
      interceptors: [
        (next) => (request) => {
          request.header.set('authorization', `Bearer ${apiKey}`);
          if (organization) request.header.set('penstock-organization', organization);
          return next(request);
        },
      ],
    });
  }

  /** Asks a gate. If this throws there is no verdict, which is not a pass. */
  async gate<Output = unknown>(
    trigger: string,
    input: Payload,
    options: Labels & GateOptions = {},
  ): Promise<GateResult<Output>> {
    const { subject, correlationId, requirePipeline } = options;
    const request = { trigger, inputJson: textOf(input), subject, correlationId, requirePipeline };
    const gate = createClient(GateService, this.transport);
    return gateResultOf(await gate.runGate(request, callOf(options)));
  }

  /** Asks a gate about up to 1,000 inputs in one call, and gives their results in the same order. */
  async gates<Output = unknown>(
    trigger: string,
    questions: (Labels & { input: Payload })[],
    options: GateOptions = {},
  ): Promise<GateResult<Output>[]> {
    if (questions.length === 0) return [];
    const inputs = questions.map(({ input, subject, correlationId }) => ({
      inputJson: textOf(input),
      subject,
      correlationId,
    }));
    const request = { trigger, inputs, requirePipeline: options.requirePipeline };
    const gate = createClient(GateService, this.transport);
    return (await gate.runGates(request, callOf(options))).results.map(gateResultOf<Output>);
  }

  /** Gives the event's id, once it is stored. An `Outbox` makes this part of your transaction. */
  async publishEvent(event: NewEvent, options: CallOptions = {}): Promise<string> {
    const events = createClient(EventService, this.transport);
    return (await events.publishEvent(requestOf(event), callOf(options))).id;
  }

  /** Records a business number, such as what was paid, and gives its id. With an `id`, a retry is safe. */
  async recordMeasure(measure: NewMeasure, options: CallOptions = {}): Promise<string> {
    const events = createClient(EventService, this.transport);
    return (await events.recordMeasure(measure, callOf(options))).id;
  }

  /** Gives the run once it is stored. It throws if a workflow's id has run with other input. */
  startRun(pipeline: string, input: Payload, options: StartOptions = {}): Promise<Run> {
    return this.start(pipeline, input, options);
  }

  /**
   * Starts a run, and gives it once it has ended. A quick run takes just one call. A slower one is
   * waited for through outages, until the signal aborts. The run may have failed, so check its status.
   */
  async run(pipeline: string, input: Payload, options: StartOptions = {}): Promise<Run> {
    const run = await this.start(pipeline, input, options, durationFromMs(this.firstWaitMs));
    return run.finishedAt ? run : this.waitRun({ runId: run.id }, options);
  }

  /** Calls a code pipeline's handler, such as a signal or a query, and gives what it returns. */
  async callHandler<Output = unknown>(
    pipeline: string,
    handler: string,
    input: Payload = {},
    options: CallOptions & Target = {},
  ): Promise<Output> {
    const { targetKey, idempotencyKey } = options;
    const request = { pipeline, handler, inputJson: textOf(input), targetKey, idempotencyKey };
    const runs = createClient(DurableRunService, this.transport);
    const { outputJson } = await runs.callHandler(request, callOf(options));
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the caller knows its handlers
    return parsePlain(outputJson) as Output;
  }

  /** Reports back to a code run that waits on an awakeable. An `Error` makes its wait throw. */
  async resolveAwakeable(
    id: string,
    value: Payload | Error,
    options: CallOptions = {},
  ): Promise<void> {
    const answer =
      value instanceof Error
        ? ({ case: 'rejection', value: value.message } as const)
        : ({ case: 'valueJson', value: textOf(value) } as const);
    const runs = createClient(DurableRunService, this.transport);
    await runs.resolveAwakeable({ id, answer }, callOf(options));
  }

  /** Gives a run once it has ended. It waits through outages, until the signal aborts. */
  async waitRun(known: KnownRun, options: CallOptions = {}): Promise<Run> {
    const runs = createClient(DurableRunService, this.transport);
    const request = waitRequestOf(known);
    for (;;) {
      try {
        const call = { ...callOf(options), timeoutMs: NO_TIMEOUT };
        return present((await runs.waitRun(request, call)).run);
      } catch (error) {
        await waitOut(error, options.signal);
      }
    }
  }

  /** Gives a page of the runs that match a search, newest first, such as `{ where: ['customer=c1'] }`. */
  async listRuns(search: RunSearch, options: CallOptions = {}) {
    const history = createClient(RunService, this.transport);
    const { runs, nextPageToken } = await history.listRuns(search, callOf(options));
    return { runs, nextPageToken };
  }

  /**
   * Reads a blob that a run has stored, a part at a time. Given the blob's reference, it throws
   * `DATA_LOSS` at the end if the content does not match that. Given only its id, it cannot check.
   */
  readBlob(
    blob: BlobRef | { blobId: string } | string,
    options: CallOptions = {},
  ): AsyncIterable<Uint8Array> {
    const blobs = createClient(BlobService, this.transport);
    const blobId = typeof blob === 'string' ? blob : blob.blobId;
    const chunks = blobChunks((position) => blobs.readBlob({ blobId, position }, callOf(options)));
    if (typeof blob === 'string' || !('sha256' in blob)) return chunks;
    return checkedChunks(chunks, blob, {
      hash: createHash('sha256'),
      errorOf: (message) => new ConnectError(message, Code.DataLoss),
    });
  }

  /** Runs a failed run again, and gives the new run. A repeat gives the same one. */
  async replayRun(id: string, options: CallOptions & { from?: ReplayPoint } = {}): Promise<Run> {
    const runs = createClient(DurableRunService, this.transport);
    return present((await runs.replayRun({ id, from: options.from }, callOf(options))).run);
  }

  /** Starts an action on some runs, or on the live ones that match a search. The server carries it out. */
  async actOnRuns(
    action: 'cancel' | 'kill' | 'pause' | 'resume',
    runs: string[] | RunSearch,
    options: CallOptions & Pick<Target, 'idempotencyKey'> = {},
  ): Promise<BulkAction> {
    const choice = Array.isArray(runs) ? { runIds: runs } : { filter: runs };
    const request = { action, ...choice, idempotencyKey: options.idempotencyKey };
    const actions = createClient(BulkActionService, this.transport);
    return present((await actions.startBulkAction(request, callOf(options))).bulkAction);
  }

  /**
   * Follows lifecycle events, through outages. Keep a cursor to resume after a restart of yours.
   */
  async *watchEvents(
    filter: { types?: string[]; pipeline?: string; runId?: string; cursor?: string } = {},
    options: CallOptions = {},
  ): AsyncGenerator<{ event: Event | undefined; cursor: string }> {
    const watch = createClient(WatchService, this.transport);
    // Leaving the loop does not end a Connect stream, but this does.
    const left = new AbortController();
    const signal = AbortSignal.any([left.signal, ...(options.signal ? [options.signal] : [])]);
    let { cursor = '' } = filter;
    try {
      for (;;) {
        try {
          const call = { ...callOf(options), signal, timeoutMs: NO_TIMEOUT };
          for await (const message of watch.watchEvents({ ...filter, cursor }, call)) {
            cursor = message.cursor;
            yield { event: message.event, cursor };
          }
        } catch (error) {
          await waitOut(error, signal);
        }
      }
    } finally {
      left.abort();
    }
  }

  private async start(pipeline: string, input: Payload, options: StartOptions, wait?: Duration) {
    const { subject, correlationId, idempotencyKey, targetKey, handler } = options;
    const labels = { subject, correlationId, idempotencyKey, targetKey, handler };
    const request = { pipeline, inputJson: textOf(input), wait, ...labels };
    const runs = createClient(DurableRunService, this.transport);
    const { run, conflict } = await runs.startRun(request, callOf(options));
    if (conflict) throw new ConnectError(conflict, Code.AlreadyExists);
    return present(run);
  }
}
