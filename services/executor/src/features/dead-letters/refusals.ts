import {
  failedPrecondition,
  isFinal,
  REPLAY_POINTS,
  type IngestService,
  type ReplayHazard,
  type ReplayPoint,
} from '@penstock/api';
import type { Peer, Trace } from '@penstock/service-kit';
import { checkpointSummaryOf } from '../../engines/code/checkpoints';
import { recordedHazard } from '../../engines/graph/replay-hazards';
import type { EffectStore } from '../../runs/store/effect-store';
import type { RunReader } from '../../runs/store/reader';
import type { Run } from '../../runs/store/run';
import type { CompiledPipeline } from '../../shared/catalog/compile';

const NOT_KEPT = 'The results of its steps have not been kept.';

export interface RefusalDependencies {
  effects: EffectStore;
  history: Peer<typeof IngestService>;
}

interface AskedReplay {
  pipeline: CompiledPipeline;
  from: ReplayPoint | undefined;
  trace: Trace;
}

export interface Refusal {
  refusal: string;
  /** The refusal without its advice. */
  cause: string;
  /** The values of `from` with which the replay would be accepted. */
  allowedFrom: ReplayPoint[];
}

/** Refuses a run that has not failed, or whose work another run is to repeat. */
export async function requireReplayable(
  reader: RunReader,
  run: Run,
  from: ReplayPoint | undefined,
) {
  const { status, deadLetter, spec } = run;
  if (status !== 'FAILED') {
    throw failedPrecondition(
      `The run is ${status}, and only a failed run can be replayed. To start it over, reset it.`,
    );
  }
  if (deadLetter === 'REPLAYED') {
    throw failedPrecondition('The run has been replayed or reset already.');
  }
  if (!spec.parent || deadLetter || from === 'start') return;
  const parent = await reader.find(run.organizationId, spec.parent.id);
  if (!parent || (isFinal(parent.status) && parent.status !== 'FAILED')) return;
  throw failedPrecondition(
    `The run is a child of ${parent.id}, whose replay would do its work again. Replay that run, or this one with --from start.`,
  );
}

/** Refuses a replay that could repeat work, or skip work that was undone, unless it is asked to. */
export async function refusalOf(
  dependencies: RefusalDependencies,
  run: Run,
  { pipeline, from, trace }: AskedReplay,
): Promise<Refusal | undefined> {
  if (from === 'start') return undefined;
  const { obstacle, hazard } = await judge(dependencies, run, pipeline);
  if (obstacle) {
    const cause = `${obstacle} It cannot go on from its failure.`;
    const advice = 'To repeat all of its steps, replay it with --from start.';
    return { refusal: `${cause} ${advice}`, cause, allowedFrom: ['start'] };
  }
  if (from) return undefined;
  const cause = run.spec.code ? hazard : explain(await hazardOf(dependencies, run, trace));
  if (!cause) return undefined;
  const advice =
    'Replay it with --from start to repeat everything under new keys, ' +
    'or with --from failure to reuse what succeeded.';
  return { refusal: `${cause} ${advice}`, cause, allowedFrom: [...REPLAY_POINTS] };
}

/** Says why a run's results cannot be reused at all or, for code, why that would not be safe. */
async function judge(
  { effects }: RefusalDependencies,
  run: Run,
  pipeline: CompiledPipeline,
): Promise<{ obstacle?: string; hazard?: string | undefined }> {
  const { spec, deadLetter, invocationId, outcome } = run;
  const mayBeRemoved =
    deadLetter === 'DISCARDED' && (spec.redactPaths || !spec.effects.recordsHazards);
  if (!spec.effects.keeps || mayBeRemoved) return { obstacle: NOT_KEPT };
  if (Boolean(spec.code) !== Boolean(pipeline.code)) {
    return { obstacle: `Its pipeline has become ${pipeline.code ? 'code' : 'a graph'} since.` };
  }
  if (!spec.code) return {};
  const summary = await checkpointSummaryOf(effects, run);
  const isComplete =
    invocationId === null || (summary?.runId === run.id && outcome?.errorClass !== 'lost');
  if (!isComplete) return { obstacle: NOT_KEPT };
  return summary?.canResume === false ? { obstacle: summary.hazard } : { hazard: summary?.hazard };
}

/** Release 0.1.0 recorded no hazards, so the steps of its runs are read from history. */
async function hazardOf(
  { effects, history }: RefusalDependencies,
  { id: runId, organizationId, spec }: Run,
  trace: Trace,
): Promise<ReplayHazard | undefined> {
  const { lineage, recordsHazards } = spec.effects;
  if (recordsHazards) return recordedHazard(effects, lineage);
  const { hazardJson } = await history(trace, (client, options) =>
    client.findReplayHazard({ organizationId, runId, firstRunId: lineage }, options),
  );
  return hazardJson ? JSON.parse(hazardJson) : undefined;
}

function explain(hazard: ReplayHazard | undefined): string | undefined {
  if (!hazard) return undefined;
  if (hazard.kind === 'effect-after-failure') {
    const [failed, later] = [hazard.failedStep, hazard.laterStep].map((id) => JSON.stringify(id));
    return `It handled the failure of ${failed} and then ran ${later}, which may have undone an earlier step.`;
  }
  if (hazard.kind === 'failed-undo') {
    return `The undo of ${JSON.stringify(hazard.step)} has failed, so that step may or may not have been undone.`;
  }
  return hazard.kind === 'unfinished-code'
    ? `Its child "${hazard.pipeline}" is code that stopped part way, and any replay repeats that child's finished steps.`
    : 'History does not hold all that it did, so it may have undone one of its own steps.';
}
