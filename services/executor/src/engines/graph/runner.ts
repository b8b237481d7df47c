import { isUnavailable, unavailable } from '@penstock/api';
import { runGraph, type RunResult } from '@penstock/graph';
import type { Outbox, ServiceContext } from '@penstock/service-kit';
import * as restate from '@restatedev/restate-sdk';
import type { Deletions } from '../../features/retention/deletions';
import type { Fence } from '../../recovery/restores/fence';
import type { Wishes } from '../../runs/control/requested-actions';
import type { Ending } from '../../runs/ending/ending';
import { recordable } from '../../runs/ending/outcomes';
import type { Outcome } from '../../runs/store/run';
import { GRAPH_SERVICE } from '../../shared/restate/client';
import { readSuspendAfterMs } from '../../shared/restate/endpoint';
import type { DurableRun, EffectParts } from './durable-run';
import { EffectNames } from './effect-names';
import { DurableEffects } from './effects';
import { JOURNAL_FORMAT, type Handover } from './handover';
import { exactJson, Journal, PathChanged } from './journal';
import { Memory } from './memory';
import type { Progress } from './progress';
import { HandledFailures } from './replay-hazards';
import { Reporter } from './reporter';
import { Scheduler } from './scheduler';
import { Stretches } from './step-batches';

interface Parts extends EffectParts {
  outbox: Outbox;
  progress: Progress;
  ending: Ending;
  wishes: Wishes;
  deletions: Deletions;
  fence: Fence;
}

type Invocation = restate.internal.ContextInternal;

/** Runs graphs for Restate, with the same interpreter as the gate. */
export class GraphRunner {
  constructor(
    private readonly context: ServiceContext,
    private readonly parts: Parts,
  ) {}

  service() {
    const serdes = { input: exactJson<Handover>(), output: exactJson<unknown>() };
    const run = restate.createServiceHandler(serdes, (context, handover: Handover) =>
      // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the SDK's own way to it
      this.invoke(context as Invocation, handover),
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
    const { ending, effects } = this.parts;
    const { id, organizationId, facts } = handover;
    try {
      const run = this.assemble(invocation, handover);
      const outcome = outcomeOf(run, await this.interpret(run));
      await run.journal.close();
      // A child that succeeds may yet be run again, by a replay of its parent.
      if (outcome.status !== 'SUCCEEDED' || facts.parent) await run.memory.save();
      const output = await recordable(effects, handover, outcome);
      ending.expect({ id, organizationId, invocationId: invocation.request().id, isCode: false });
      return output;
    } catch (error) {
      if (!restate.internal.isSuspendedError(error)) await this.pauseOnFault(handover, error);
      throw error;
    }
  }

  private async interpret(run: DurableRun): Promise<RunResult> {
    const { id, organizationId, pipelineId, format, facts, ...fixed } = run.handover;
    if (format > JOURNAL_FORMAT) throw unavailable('The run was started by a newer release.');
    const { catalog, fence, deletions } = this.parts;
    const pipeline = await catalog.versionOf({ organizationId }, pipelineId, facts.version);
    if (!pipeline) {
      // A restored Postgres may lack the version, the run, and nothing else of the pipeline.
      await fence.admitGraph(run.handover, run.invocationId);
      if (!(await catalog.pipelineNamed({ organizationId }, pipelineId))) {
        await deletions.mark(organizationId, pipelineId);
      }
      throw unavailable("The run's version has gone, and the run is about to be ended.");
    }
    const options = { ...fixed, id, event: facts.event, effects: DurableEffects.of(run) };
    const running =
      format === 1
        ? runGraph(pipeline.firstEditionGraph(), { ...options, edition: 1 })
        : runGraph(pipeline.graph, options);
    return run.scheduler.drive(running, () => run.journal.catchUp());
  }

  private assemble(invocation: Invocation, handover: Handover): DurableRun {
    const { outbox, effects, progress, fence, clock } = this.parts;
    const { id: invocationId, attemptCompletedSignal } = invocation.request();
    const scheduler = new Scheduler();
    const stretches = new Stretches(clock);
    const reporter = new Reporter(this.context, outbox, handover);
    const memory = new Memory(effects, handover.facts.effects);
    const failures = new HandledFailures(effects, handover.facts.effects);

    let admission: Promise<void> | undefined;
    const beforeWork = async () => {
      await (admission ??= fence.admitGraph(handover, invocationId));
      // A child that is killed saves nothing at its end, and its parent can then be replayed.
      if (handover.facts.parent) await memory.save();
      await failures.save();
      // Restate takes the run to another replica, or brings it back after the restart.
      if (this.context.draining.aborted) throw unavailable('This replica is shutting down.');
    };
    const onError = async (error: unknown) =>
      (await this.pauseOnFault(handover, error)) ? new restate.PauseError('A fault') : error;
    return {
      parts: this.parts,
      handover,
      invocationId,
      scheduler,
      stretches,
      reporter,
      memory,
      failures,
      journal: new Journal({
        restate: invocation,
        scheduler,
        stretches,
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
  private async pauseOnFault({ id, facts }: Handover, error: unknown): Promise<boolean> {
    if (isUnavailable(error)) return false;
    this.context.log.error({ err: error, run_id: id, trace_id: facts.traceId }, 'Pausing a run');
    const reason =
      error instanceof PathChanged ? error.message : `Internal error. Trace id: ${facts.traceId}`;
    await this.parts.wishes.pauseForFault(id, reason);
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
    ...(handover.facts.parent && failures.first && { handledFailure: failures.first }),
  };
}
