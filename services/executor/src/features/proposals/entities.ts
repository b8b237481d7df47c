import {
  AGENT_PIPELINE,
  BUILT_IN_PIPELINES,
  failedPrecondition,
  isNotFound,
  notFound,
  ROLE_PREFIX,
  type CodeDefinition,
  type EntityStanding,
} from '@penstock/api';
import type { RecentRuns } from '@penstock/api/recent-runs';
import { loopOf } from '@penstock/graph';
import { parseJson } from '@penstock/json';
import { Directory, type MemberCall } from '@penstock/service-kit';

type Entity = Omit<EntityStanding, keyof RecentRuns> & {
  /** For a role, this is the pipeline of all turns. */
  pipelineId: string;
  role?: string;
};

/** Finds what a round is to be about. A bare name is a pipeline's or, if none has it, a role's. */
export async function findEntity(
  directory: Directory,
  call: MemberCall,
  name: string,
): Promise<Entity> {
  if (name.startsWith(ROLE_PREFIX)) {
    const role = name.slice(ROLE_PREFIX.length);
    return (await findRole(directory, call, role)) ?? Promise.reject(notFound('role', role));
  }
  try {
    const {
      id: pipelineId,
      key,
      version,
      code,
      definitionJson,
      gate,
    } = await directory.pipeline(call, name, true);
    if (BUILT_IN_PIPELINES.includes(key)) throw failedPrecondition(`"${key}" is Penstock's own.`);
    const files = code ? { file: JSON.parse(definitionJson).file } : { definitionJson, gate };
    return { pipelineId, id: key, version, loop: loopOf(parseJson(definitionJson)), ...files };
  } catch (error) {
    return (isNotFound(error) && (await findRole(directory, call, name))) || Promise.reject(error);
  }
}

async function findRole(
  directory: Directory,
  call: MemberCall,
  role: string,
): Promise<Entity | undefined> {
  const {
    id: pipelineId,
    version,
    definitionJson,
  } = await directory.pipeline(call, AGENT_PIPELINE, true);
  const { roles = [] }: CodeDefinition = JSON.parse(definitionJson);
  const found = roles.find(({ name }) => name === role);
  return (
    found && {
      pipelineId,
      role,
      id: role,
      version,
      loop: found.loop ?? {},
      file: found.file,
      isRole: true,
    }
  );
}
