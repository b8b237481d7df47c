import { BUILT_IN_PIPELINES } from '@penstock/api';
import { LosslessJson } from '@penstock/json';
import {
  ERROR_CLASS_KEY,
  FAILURE_KEY,
  isSigned,
  PARENT_HEADER,
  RUN_HEADER,
  SIGNATURE_HEADER,
  type CodeRunIdentity,
  type Input,
} from '@penstock/restate';
import { isProcessing, setJournalCodec, type Handler } from '@penstock/restate/sdk-internals';
import { messageOf } from '@penstock/sdk/errors';
import { ambient } from '@penstock/sdk/host';
import { InvalidInput } from '@penstock/sdk/input-schema';
import { plainFormat, serdeOf } from '@penstock/sdk/payloads';
import type { Logger } from '@penstock/service-kit/telemetry/log';
import * as restate from '@restatedev/restate-sdk';
import { CheckpointStore } from './checkpoint-store';
import { restorePromises } from './checkpointed-context';
import type { ExecutorClient } from './executor-client';
import type { Hosted } from './modules';
import type { Organization } from './organization';
import { StepPlatform } from './platform';
import { RunRedaction } from './redaction';
import { Reporter } from './reporter';
import { HostedRun } from './run-host';
import { serdeFor } from './serdes';
import { serialized, Steps, type StepLimits } from './steps';

/** How often an attempt looks whether it only waits. */
const TICK_MS = 200;
/** How often one that is at work tells what it has done. A quick run thus reports once. */
const REPORT_MS = 1000;
const LONGEST_MESSAGE = 10_000;

/** What an attempt has when Restate is making it, and not a check. */
export interface Live {
  /** The features folder. */
  folder: string;
  executor: ExecutorClient;
  input: Input;
  log: Logger;
  limits: StepLimits;
  suspendAfterMs: number;
  /** The bodies of authors' steps that are running in this process. */
  bodies: Set<object>;
}

/** A check takes no step, so no limit can apply. */
const UNLIMITED = { maxPayloadBytes: Infinity, maxSteps: Infinity, maxRecordBytes: Infinity };

/** One pass through a handler: from its start, through its journal, until it ends or is cut off. */
export class Attempt {
  log: Logger | undefined;
  redaction: RunRedaction | undefined;
  private steps: Steps | undefined;
  private reporter: Reporter | undefined;
  private hosted: HostedRun | undefined;
  private saveCheckpoint: (() => Promise<void>) | undefined;
  private ticker: NodeJS.Timeout | undefined;
  private quietMs = 0;
  private ageMs = 0;

  constructor(
    private readonly pipeline: Hosted,
    private readonly handler: Handler,
    private readonly organization: Organization,
    private readonly live: Live | undefined,
  ) {}

  async run(context: restate.Context, bytes: Uint8Array): Promise<Uint8Array> {
    const { options } = this.handler;
    const serde = options.serde ?? this.pipeline.options.serde;
    this.live?.input.open();
    try {
      const { hosted, checkpoint } = await this.begin(context, bytes, serde);
      const { format } = hosted;
      const own = serdeOf(format, 'print');
      const input = deserialized(
        serdeFor(options.input ?? serde, own),
        this.redaction?.decode(bytes) ?? bytes,
      );
      const output = await ambient.run({ host: hosted, format }, () =>
        this.handler.call(context, input),
      );
      checkpoint.requireAllReached();
      const { maxPayloadBytes } = this.live?.limits ?? UNLIMITED;
      const written = serialized(
        serdeFor(options.output ?? serde, own),
        output,
        'The output',
        maxPayloadBytes,
      );
      await this.end(context, undefined);
      return this.redaction?.encodeResult(written) ?? written;
    } catch (thrown) {
      const error = this.redaction?.error(thrown) ?? thrown;
      if (error instanceof restate.RetryableError) throw error;
      if (isProcessing(context) && !(error instanceof restate.CancelledError)) {
        await this.saveCheckpoint?.();
      }
      await this.end(context, error);
      throw asOutcome(error);
    }
  }

  /**
   * The attempt is over, and the run is not. Restate hangs up to pause or kill it, or as it stops.
   */
  cutOff(error: unknown, hasHungUp: boolean): void {
    clearInterval(this.ticker);
    this.steps?.announce();
    if (restate.internal.isSuspendedError(error)) this.reporter?.add({ resting: true });
    else if (!hasHungUp) {
      this.reporter?.add({ failure: messageOf(error).slice(0, 2000).toWellFormed() });
    }
    void this.reporter?.flush();
  }

  private async begin(context: restate.Context, bytes: Uint8Array, serde?: restate.Serde<unknown>) {
    const { live, pipeline } = this;
    const isReplay = !isProcessing(context);
    const identity = await this.identify(context, bytes);
    const signal = context.request().attemptCompletedSignal;
    this.log = live?.log.child({
      pipeline: pipeline.name,
      run_id: identity.id,
      trace_id: identity.traceparent.split('-')[1],
    });

    const redaction = this.redactionOf(context, identity);
    const reporter = live && new Reporter(live.executor, identity.id, isReplay, redaction);
    const steps = new Steps(
      context.run.bind(context),
      live?.limits ?? UNLIMITED,
      reporter,
      redaction,
    );
    const store = new CheckpointStore({ context, identity, redaction, executor: live?.executor });
    const checkpoint = await store.load();
    await restorePromises(context, checkpoint);
    if (live && !BUILT_IN_PIPELINES.includes(pipeline.name)) {
      this.saveCheckpoint = () => store.save(checkpoint, steps);
    }
    const hosted = new HostedRun({
      context,
      identity,
      names: this.organization.names,
      steps,
      checkpoint,
      reporter,
      serde,
      format: identity.hasExactNumbers ? new LosslessJson() : plainFormat,
      events: pipeline.events,
      source: pipeline,
      bodies: live?.bodies ?? new Set(),
      platformFor(row) {
        if (!live) throw new TypeError('A check has taken a step');
        return new StepPlatform(
          { folder: live.folder, executor: live.executor, identity, signal, redaction },
          row,
        );
      },
    });
    hosted.install();
    Object.assign(this, { reporter, steps, hosted, redaction });
    if (live && !signal.aborted) {
      this.ticker = setInterval(
        () => (signal.aborted ? clearInterval(this.ticker) : this.tick(live)),
        TICK_MS,
      );
    }
    return { hosted, checkpoint };
  }

  /** Every run gets one, because another run may seal what this one is about to read. */
  private redactionOf(context: restate.Context, { redactPaths }: CodeRunIdentity) {
    const redaction = new RunRedaction(redactPaths, this.organization.dataKey);
    setJournalCodec(context, {
      encode: (bytes) => redaction.encode(bytes),
      decode: async (bytes) => redaction.decode(bytes),
    });
    return redaction;
  }

  /** A run that one of Restate's clients started gets its identity in its first journal entry. */
  private async identify(context: restate.Context, bytes: Uint8Array): Promise<CodeRunIdentity> {
    const { id: invocationId, headers, attemptCompletedSignal } = context.request();
    const given = headers.get(RUN_HEADER);
    if (given) {
      const { executor } = this.live ?? {};
      // Another organization's worker can send this header too, but cannot sign it.
      if (!isSigned(this.organization.signingKey, given, headers.get(SIGNATURE_HEADER))) {
        await executor?.persist(
          () => executor.runs.verifyInvocation({ invocationId }),
          attemptCompletedSignal,
        );
      }
      return JSON.parse(given);
    }

    const adopt = async () => {
      const executor = this.live?.executor;
      if (!executor) throw new TypeError('A check has taken a step');
      const parentId = headers.get(PARENT_HEADER);
      const request = { invocationId, parentId, inputJson: new TextDecoder().decode(bytes) };
      const answer = await executor.persist(
        () => executor.runs.adoptRun(request),
        attemptCompletedSignal,
      );
      if (answer.refusal) throw new restate.TerminalError(answer.refusal);
      return JSON.parse(answer.identityJson);
    };
    return context.run('journal-run', adopt, { serde: restate.serde.json });
  }

  private tick({ input, suspendAfterMs }: Live): void {
    const isQuiet = !input.takeActivity() && this.steps?.executing === 0;
    this.quietMs = isQuiet ? this.quietMs + TICK_MS : 0;
    if (this.quietMs === TICK_MS) this.reporter?.add({ resting: true });
    const isAuthorsChoice =
      (this.handler.options.inactivityTimeout ?? this.pipeline.options.inactivityTimeout) !==
      undefined;
    if (isQuiet && this.quietMs >= suspendAfterMs && !isAuthorsChoice) input.end();
    this.ageMs += TICK_MS;
    if (!isQuiet && this.ageMs % REPORT_MS !== 0) return;
    this.steps?.announce();
    void this.reporter?.flush();
  }

  /** The steps are stored before Restate has the outcome, after which nothing would replay them. */
  private async end(context: restate.Context, error: unknown): Promise<void> {
    clearInterval(this.ticker);
    // Restate takes an end in the middle of a replay for a mismatch, and the run goes on living.
    if (!isProcessing(context)) return;
    if (error instanceof Error && !(error instanceof restate.TerminalError)) {
      // Its message is among the run's reasons, and may quote the payload.
      const stack = error.stack
        ?.split('\n')
        .filter((line) => /^\s+at /.test(line))
        .join('\n');
      this.log?.warn({ stack }, `The handler threw ${error.name}`);
    }
    this.steps?.abandon(
      error instanceof restate.CancelledError ? 'The run was cancelled' : undefined,
    );
    this.reporter?.add({ ending: true, summary: this.hosted?.summary });
    await this.reporter?.flush();
  }
}

function deserialized(serde: restate.Serde<unknown>, bytes: Uint8Array): unknown {
  try {
    return serde.deserialize(bytes);
  } catch (error) {
    throw new InvalidInput(`The input is wrong. ${messageOf(error)}`, { errorCode: 400 });
  }
}

/**
 * An uncaught throw is not retried. Its class tells it from a child's kill that it has passed on.
 */
function asOutcome(error: unknown): restate.TerminalError {
  const { code, metadata } = error instanceof restate.TerminalError ? error : {};
  const errorClass =
    error instanceof restate.CancelledError
      ? 'cancelled'
      : error instanceof InvalidInput
        ? 'invalid_input'
        : (metadata?.[FAILURE_KEY] ?? 'thrown');
  return new restate.TerminalError(messageOf(error).slice(0, LONGEST_MESSAGE).toWellFormed(), {
    errorCode: code,
    metadata: { ...metadata, [ERROR_CLASS_KEY]: errorClass },
  });
}
