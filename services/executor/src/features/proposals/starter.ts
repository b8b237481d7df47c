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
  const starter = await personWhoStarted(reader, run);
  return starter ? { ...options, requester: starter.replace(/^member:/, '') } : options;
}

/** Gives nothing for a schedule or a webhook, which is nobody. */
export async function personWhoStarted(reader: RunReader, run: Run): Promise<string | undefined> {
  const starter = await starterOf(reader, run);
  return /^(?:member|key):/.test(starter) ? starter : undefined;
}

/** A run that another run started, as with an agent's tool, is the doing of that one's starter. */
async function starterOf(reader: RunReader, { organizationId, spec }: Run): Promise<string> {
  const actor = spec.rerunBy ?? spec.startedBy;
  const earlier =
    actor.startsWith(BY_RUN) && (await reader.find(organizationId, actor.slice(BY_RUN.length)));
  return earlier ? starterOf(reader, earlier) : actor;
}
