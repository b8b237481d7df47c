import { AGENT_PIPELINE, CYCLE_PIPELINE } from '@penstock/api';
import type { RunReader } from '../../runs/store/reader';
import type { Run } from '../../runs/store/run';

/** How long a value that was written to a scratch scope lasts, unless it has its own expiry. */
export const SCRATCH_MS = 30 * 86_400_000;

/**
 * The scope that takes a dry run's writes in place of the real one, so that only its own round sees
 * them. No real scope can have this name, since none holds a line break.
 */
export function scratchScope({ id, spec }: Pick<Run, 'id' | 'spec'>, scope: string): string {
  return `${spec.chain?.rootId ?? id}\n${scope}`;
}

/**
 * A proposer pipeline is written for its task, and may keep notes from one round to the next. The
 * pipelines and agents that it calls are written for real work, whose state a rehearsal must not
 * change.
 */
export async function writesToScratch(
  reader: RunReader,
  run: Pick<Run, 'organizationId' | 'spec'>,
): Promise<boolean> {
  const { isDry, parent, pipelineKey } = run.spec;
  if (!isDry) return false;
  const caller = parent && (await reader.find(run.organizationId, parent.id));
  return pipelineKey === AGENT_PIPELINE || caller?.spec.pipelineKey !== CYCLE_PIPELINE;
}
