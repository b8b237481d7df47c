import { isUnavailable, unavailable, versionRunBy } from '@penstock/api';
import { Inputs } from '@penstock/restate';
import { GRAPH_SERVICE } from '@penstock/restate/client';
import type { ServiceContext } from '@penstock/service-kit';
import * as restate from '@restatedev/restate-sdk';
import type { RequestedActions } from '../../runs/control/requested-actions';
import type { OutcomeCollector } from '../../runs/ending/outcome-collector';
import { readSuspendAfterMs } from '../../shared/restate/endpoint';
import type { Provenance } from '../../shared/restate/provenance';
import {
  assemble,
  conclude,
  interpret,
  saveBeforeEffect,
  takeTurnToRun,
  type ExecutionDependencies,
} from './execution';
import { readHandover, type Handover, type SealedHandover, type StoredHandover } from './handover';
import type { Progress } from './progress';
import { recordable } from './recorded-outcome';
import { exactJson, PathChanged, RestateJournal } from './restate-journal';
import { Scheduler } from './scheduler';
import { Suspender } from './suspender';

/** Longer than a request can take. Restate then suspends a run whose step waits out an outage. */
const INACTIVITY_MARGIN_MS = 60_000;

interface GraphRunnerDependencies extends ExecutionDependencies {
  progress: Progress;
  provenance: Provenance;
  outcomes: OutcomeCollector;
  requestedActions: RequestedActions;
  /** Has the runs of a pipeline that no longer exists ended and removed. */
  deletions: { mark(organizationId: string, pipelineId: string): Promise<void> };
  /** Keeps a run from acting that a restored Restate has brought back by mistake. */
  fence: { admitGraph(handover: Handover, invocationId: string): Promise<void> };
}

type Invocation = restate.internal.ContextInternal;

/** Runs graphs for Restate, with the same interpreter as the gate. */
export class GraphRunner {
  readonly inputs = new Inputs();
  private readonly suspendAfterMs: number;

  constructor(
    private readonly context: ServiceContext,
    private readonly deps: GraphRunnerDependencies,
  ) {
    this.suspendAfterMs = readSuspendAfterMs(context.env);
  }

  service() {
    const serdes = {
      input: exactJson<StoredHandover | SealedHandover>(),
      output: restate.serde.binary,
    };
    const run = restate.createServiceHandler(
      serdes,
      (context, stored: StoredHandover | SealedHandover) =>
        // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the SDK's own way to it
        this.invoke(context as Invocation, stored),
    );
    return restate.service({
      name: GRAPH_SERVICE,
      handlers: { run },
      options: {
        inactivityTimeout: this.suspendAfterMs && this.suspendAfterMs + INACTIVITY_MARGIN_MS,
        // History has the steps. The outcome is kept for a day, with the idempotency key.
        journalRetention: 0,
        onJournalMismatchErrors: 'pause',
        // What reaches this policy is an outage, which is waited out however long it takes.
        retryPolicy: {
          initialInterval: 250,
          maxInterval: 2000,
          maxAttempts: 2 ** 31 - 1,
          onMaxAttempts: 'pause',
        },
      },
    });
  }

  private async invoke(
    invocation: Invocation,
    stored: StoredHandover | SealedHandover,
  ): Promise<Uint8Array> {
    const { outcomes, effects, provenance, catalog } = this.deps;
    // Nothing in the input is believed before this.
    if (!(await provenance.isOwnGraphRun(stored, invocation.request()))) {
      throw new restate.TerminalError('Only the executor may start a graph');
    }
    const handover = await readHandover(catalog, stored);
    const { id, organizationId, redactor } = handover;
    const invocationId = invocation.request().id;
    const suspender = new Suspender(this.inputs.of(invocation.request()), this.suspendAfterMs);
    try {
      const pipeline = await this.pipelineOf(handover, invocationId);
      await takeTurnToRun(this.context, handover, 'onRestate');
      const scheduler = new Scheduler(suspender);
      const run = this.assemble(invocation, handover, { scheduler, suspender });
      const result = await scheduler.drive(interpret(run, pipeline), () => run.journal.catchUp());
      await run.journal.close();
      const output = await recordable(effects, handover, await conclude(run, result));
      outcomes.expect({ id, organizationId, invocationId, engine: 'graph' });
      return exactJson(redactor).serialize(output);
    } catch (error) {
      if (!restate.internal.isSuspendedError(error)) await this.pauseOnFault(handover, error);
      throw error;
    } finally {
      suspender.close();
    }
  }

  /** It is UNAVAILABLE if the run must not go on here and now. */
  private async pipelineOf(handover: Handover, invocationId: string) {
    const { organizationId, pipelineId, spec } = handover;
    const { catalog, fence, deletions } = this.deps;
    const pipeline = await catalog.versionOf({ organizationId }, pipelineId, versionRunBy(spec));
    // A restored Postgres may lack the version, the run, and nothing else of the pipeline.
    if (!pipeline || handover.hasRequestedAction) await fence.admitGraph(handover, invocationId);
    if (pipeline) return pipeline;
    if (!(await catalog.pipelineNamed({ organizationId }, pipelineId))) {
      await deletions.mark(organizationId, pipelineId);
    }
    throw unavailable("The run's version has gone, and the run is about to be ended.");
  }

  private assemble(
    invocation: Invocation,
    handover: Handover,
    pacing: { scheduler: Scheduler; suspender: Suspender },
  ) {
    const { progress, fence } = this.deps;
    const { id: invocationId, attemptCompletedSignal } = invocation.request();
    const parts = assemble(this.context, this.deps, handover);

    let admission: Promise<void> | undefined;
    const journal = new RestateJournal({
      restate: invocation,
      ...pacing,
      batches: parts.batches,
      reporter: parts.reporter,
      redactor: handover.redactor,
      eagerEntries: new Map(handover.eagerEntries),
      announce: (retrying, answered) =>
        progress.note({
          runId: handover.id,
          invocationId,
          retrying: retrying && (handover.redactor?.text(retrying) ?? retrying),
          answered,
        }),
      beforeWork: async () => {
        await (admission ??= fence.admitGraph(handover, invocationId));
        await saveBeforeEffect(parts);
        // Restate takes the run to another replica, or brings it back after the restart.
        if (this.context.draining.aborted) throw unavailable('This replica is shutting down.');
      },
      onError: async (error) =>
        (await this.pauseOnFault(handover, error)) ? new restate.PauseError('A fault') : error,
    });
    return { ...parts, journal, cutOff: attemptCompletedSignal };
  }

  /** A bug of ours pauses a run, and never fails it. Says false for an outage, which is retried. */
  private async pauseOnFault({ id, spec }: Handover, error: unknown): Promise<boolean> {
    if (isUnavailable(error)) return false;
    this.context.log.error({ err: error, run_id: id, trace_id: spec.traceId }, 'Pausing a run');
    const reason =
      error instanceof PathChanged ? error.message : `Internal error. Trace id: ${spec.traceId}`;
    await this.deps.requestedActions.pauseForFault(id, reason);
    return true;
  }
}
