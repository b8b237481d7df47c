import { runGraph, type RunOptions, type RunResult } from '@penstock/graph';
import { takeTurn, type Outbox, type ServiceContext } from '@penstock/service-kit';
import type { Outcome } from '../../runs/store/run';
import type { CompiledGraph } from '../../shared/catalog/compile';
import type { DurableRun, EffectDependencies } from './durable-run';
import { EffectNames } from './effect-names';
import { DurableEffects } from './effects';
import { EventWaits } from './event-waits';
import type { Handover } from './handover';
import type { Journal } from './journal';
import { Memory } from './memory';
import { HandledFailures } from './replay-hazards';
import { Reporter } from './reporter';
import { StepBatches } from './step-batches';

// What executing a run takes, whether it is eager or on Restate.

export interface ExecutionDependencies extends EffectDependencies {
  outbox: Outbox;
}

/** About what the runner spends on a short run after its first step. */
const RUN_MS = { eager: 1.5, onRestate: 4 };

/** A backlog, or many runs that wake together, must not crowd out another organization's runs. */
export function takeTurnToRun(
  context: ServiceContext,
  { organizationId }: Handover,
  how: keyof typeof RUN_MS,
): Promise<void> {
  return takeTurn(context, organizationId, RUN_MS[how]);
}

/** Builds all of a run but its journal, which needs some of this. */
export function assemble(context: ServiceContext, deps: ExecutionDependencies, handover: Handover) {
  const memory = new Memory(deps.effects, handover.spec.effects, handover.redactor);
  const failures = new HandledFailures(deps.effects, handover.spec.effects);
  return {
    deps,
    handover,
    memory,
    failures,
    batches: new StepBatches(deps.clock),
    reporter: new Reporter(context, deps.outbox, handover),
    names: new EffectNames(handover),
    written: new Set(),
    eventWaits: new EventWaits(handover),
  } satisfies Omit<DurableRun, 'journal' | 'cutOff'>;
}

/** Stores what a replay of a dead letter must know, even if the run is killed during its next effect. */
export async function saveBeforeEffect(run: Pick<DurableRun, 'handover' | 'memory' | 'failures'>) {
  // A child that is killed saves nothing at its end, and its parent can then be replayed.
  if (run.handover.spec.parent) await run.memory.save();
  await run.failures.save();
}

export function interpret(run: DurableRun, pipeline: CompiledGraph): Promise<RunResult> {
  const { id, format, spec, startedAt, variables, limits, input, redactor } = run.handover;
  const effects = DurableEffects.of(run);
  const onWrite: RunOptions['onWrite'] = redactor && ((value, at) => redactor.note(value, at));
  const options = { id, startedAt, variables, limits, input, event: spec.event, effects, onWrite };
  return format === 1
    ? runGraph(pipeline.firstEditionGraph(), { ...options, edition: 1 })
    : runGraph(pipeline.graph, options);
}

/** Gives the run's outcome, once whatever a replay could need has been stored. */
export async function conclude(run: DurableRun, result: RunResult): Promise<Outcome> {
  const outcome = toOutcome(run, run.journal, result);
  for (const { payload } of outcome.emittedEvents) run.handover.redactor?.note(payload);
  // A child that succeeds may yet be run again, by a replay of its parent.
  if (outcome.status !== 'SUCCEEDED' || run.handover.spec.parent) await run.memory.save();
  await run.failures.saveFailedUndo();
  return outcome;
}

function toOutcome(
  { written, failures, handover }: DurableRun,
  { isCancelled }: Journal,
  result: RunResult,
): Outcome {
  const { output, reasons, violations, errorClass, statusEntries, emittedEvents } = result;
  return {
    status: isCancelled && result.status === 'FAILED' ? 'CANCELLED' : result.status,
    output,
    // Each element or branch that was under way gives the cancellation as its reason.
    reasons: isCancelled ? [...new Set(reasons)] : reasons,
    ...(violations.length > 0 && { violations }),
    errorClass,
    statusEntries,
    emittedEvents,
    written: statusEntries.flatMap((entry, index) => (written.has(entry) ? index : [])),
    ...(handover.spec.parent && failures.first && { handledFailure: failures.first }),
  };
}
