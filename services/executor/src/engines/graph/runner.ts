import { isUnavailable, unavailable } from '@penstock/api';
import { runGraph, type RunResult } from '@penstock/graph';
import type { Outbox, ServiceContext } from '@penstock/service-kit';
import * as restate from '@restatedev/restate-sdk';
import type { RequestedActions } from '../../runs/control/requested-actions';
import type { OutcomeCollector } from '../../runs/ending/outcome-collector';
import type { Outcome } from '../../runs/store/run';
import { GRAPH_SERVICE } from '../../shared/restate/client';
import { readSuspendAfterMs } from '../../shared/restate/endpoint';
import type { DurableRun, EffectDependencies } from './durable-run';
import { EffectNames } from './effect-names';
import { DurableEffects } from './effects';
import { JOURNAL_FORMAT, readHandover, type Handover, type StoredHandover } from './handover';
import { exactJson, Journal, PathChanged } from './journal';
import { Memory } from './memory';
import type { Progress } from './progress';
import { recordable } from './recorded-outcome';
import { HandledFailures } from './replay-hazards';
import { Reporter } from './reporter';
import { Scheduler } from './scheduler';
import { StepBatches } from './step-batches';

interface GraphRunnerDependencies extends EffectDependencies {
  outbox: Outbox;
  progress: Progress;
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
  constructor(
    private readonly context: ServiceContext,
    private readonly deps: GraphRunnerDependencies,
  ) {}

  service() {
    const serdes = { input: exactJson<StoredHandover>(), output: exactJson<unknown>() };
    const run = restate.createServiceHandler(serdes, (context, stored: StoredHandover) =>
      // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the SDK's own way to it
      this.invoke(context as Invocation, readHandover(stored)),
    );
    return restate.service({
      name: GRAPH_SERVICE,
      handlers: { run },
      options: {
        inactivityTimeout: readSuspendAfterMs(this.context.env),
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

  private async invoke(invocation: Invocation, handover: Handover): Promise<unknown> {
    const { outcomes, effects } = this.deps;
    const { id, organizationId, spec } = handover;
    try {
      const run = this.assemble(invocation, handover);
      const outcome = outcomeOf(run, await this.interpret(run));
      await run.journal.close();
      // A child that succeeds may yet be run again, by a replay of its parent.
      if (outcome.status !== 'SUCCEEDED' || spec.parent) await run.memory.save();
      const output = await recordable(effects, handover, outcome);
      outcomes.expect({
        id,
        organizationId,
        invocationId: invocation.request().id,
        engine: 'graph',
      });
      return output;
    } catch (error) {
      if (!restate.internal.isSuspendedError(error)) await this.pauseOnFault(handover, error);
      throw error;
    }
  }

  private async interpret(run: DurableRun): Promise<RunResult> {
    const { id, organizationId, pipelineId, format, spec, ...fixed } = run.handover;
    if (format > JOURNAL_FORMAT) throw unavailable('The run was started by a newer release.');
    const { catalog, fence, deletions } = this.deps;
    const pipeline = await catalog.versionOf({ organizationId }, pipelineId, spec.version);
    if (!pipeline) {
      // A restored Postgres may lack the version, the run, and nothing else of the pipeline.
      await fence.admitGraph(run.handover, run.invocationId);
      if (!(await catalog.pipelineNamed({ organizationId }, pipelineId))) {
        await deletions.mark(organizationId, pipelineId);
      }
      throw unavailable("The run's version has gone, and the run is about to be ended.");
    }
    const options = { ...fixed, id, event: spec.event, effects: DurableEffects.of(run) };
    const running =
      format === 1
        ? runGraph(pipeline.firstEditionGraph(), { ...options, edition: 1 })
        : runGraph(pipeline.graph, options);
    return run.scheduler.drive(running, () => run.journal.catchUp());
  }

  private assemble(invocation: Invocation, handover: Handover): DurableRun {
    const { outbox, effects, progress, fence, clock } = this.deps;
    const { id: invocationId, attemptCompletedSignal } = invocation.request();
    const scheduler = new Scheduler();
    const batches = new StepBatches(clock);
    const reporter = new Reporter(this.context, outbox, handover);
    const memory = new Memory(effects, handover.spec.effects);
    const failures = new HandledFailures(effects, handover.spec.effects);

    let admission: Promise<void> | undefined;
    const beforeWork = async () => {
      await (admission ??= fence.admitGraph(handover, invocationId));
      // A child that is killed saves nothing at its end, and its parent can then be replayed.
      if (handover.spec.parent) await memory.save();
      await failures.save();
      // Restate takes the run to another replica, or brings it back after the restart.
      if (this.context.draining.aborted) throw unavailable('This replica is shutting down.');
    };
    const onError = async (error: unknown) =>
      (await this.pauseOnFault(handover, error)) ? new restate.PauseError('A fault') : error;
    return {
      deps: this.deps,
      handover,
      invocationId,
      scheduler,
      batches,
      reporter,
      memory,
      failures,
      journal: new Journal({
        restate: invocation,
        scheduler,
        batches,
        reporter,
        beforeWork,
        onError,
      }),
      names: new EffectNames(handover),
      cutOff: attemptCompletedSignal,
      written: new Set(),
      note: (retrying, answered) =>
        progress.note({ runId: handover.id, invocationId, retrying, answered }),
    };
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

function outcomeOf(
  { scheduler, written, failures, handover }: DurableRun,
  result: RunResult,
): Outcome {
  const { output, reasons, errorClass, statusEntries, emittedEvents } = result;
  return {
    status: scheduler.isCancelled && result.status === 'FAILED' ? 'CANCELLED' : result.status,
    output,
    // Each element of a `for-each` that was under way gives the cancellation as its reason.
    reasons: scheduler.isCancelled ? [...new Set(reasons)] : reasons,
    errorClass,
    statusEntries,
    emittedEvents,
    written: statusEntries.flatMap((entry, index) => (written.has(entry) ? index : [])),
    ...(handover.spec.parent && failures.first && { handledFailure: failures.first }),
  };
}
