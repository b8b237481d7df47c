import { CYCLE_PIPELINE } from '@penstock/api';
import { isJsonObject, type Json } from '@penstock/json';
import type { RunReader } from '../../runs/store/reader';
import type { Run } from '../../runs/store/run';

const BY_RUN = 'run:';

/**
 * Makes whoever started a round the requester of its review, whatever the worker has asked for. A
 * requester cannot approve. The options of other runs' requests stay as they are.
 */
export async function withStarter(reader: RunReader, run: Run, options: Json): Promise<Json> {
  if (run.spec.pipelineKey !== CYCLE_PIPELINE || !isJsonObject(options)) return options;
  const starter = await starterOf(reader, run);
  // A schedule or a webhook is nobody.
  if (!/^(?:member|key):/.test(starter)) return options;
  return { ...options, requester: starter.replace(/^member:/, '') };
}

/** A run that another run started, as with an agent's tool, is the doing of that one's starter. */
async function starterOf(reader: RunReader, { organizationId, spec }: Run): Promise<string> {
  const actor = spec.rerunBy ?? spec.startedBy;
  const earlier =
    actor.startsWith(BY_RUN) && (await reader.find(organizationId, actor.slice(BY_RUN.length)));
  return earlier ? starterOf(reader, earlier) : actor;
}
