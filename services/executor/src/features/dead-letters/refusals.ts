import {
  REPLAY_POINTS,
  type IngestService,
  type ReplayHazard,
  type ReplayPoint,
} from '@penstock/api';
import type { Peer, Trace } from '@penstock/service-kit';
import { recordedHazard } from '../../engines/graph/replay-hazards';
import type { EffectStore } from '../../runs/store/effect-store';
import type { Run } from '../../runs/store/run';
import type { CompiledPipeline } from '../../shared/catalog/compile';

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
  /** The values of `from` with which the replay would be accepted. */
  allowedFrom: ReplayPoint[];
}

/** Refuses a replay that could repeat work, or skip work that was undone, unless it is asked to. */
export async function refusalOf(
  dependencies: RefusalDependencies,
  deadLetter: Run,
  { pipeline, from, trace }: AskedReplay,
): Promise<Refusal | undefined> {
  if (from === 'start') return undefined;
  if (deadLetter.spec.code || pipeline.code) {
    const refusal =
      'Code cannot go on from its failure, so a replay would repeat the steps that have finished. ' +
      'To repeat them all, replay it with --from start.';
    return { refusal, allowedFrom: ['start'] };
  }
  const hazard = from ? undefined : await hazardOf(dependencies, deadLetter, trace);
  if (!hazard) return undefined;
  const advice =
    'Replay it with --from start to repeat everything under new keys, ' +
    'or with --from failure to reuse what succeeded.';
  return { refusal: `${explain(hazard)} ${advice}`, allowedFrom: [...REPLAY_POINTS] };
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

function explain(hazard: ReplayHazard): string {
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
