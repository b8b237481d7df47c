import { fromBinary } from '@bufbuild/protobuf';
import { timestampMs } from '@bufbuild/protobuf/wkt';
import {
  EventSchema,
  isNotFound,
  PIPELINE_DELETED,
  PIPELINE_UPDATED,
  REGISTRY_CHANGED_EVENT,
} from '@penstock/api';
import {
  consumeEvents,
  followEach,
  type Bus,
  type Database,
  type Directory,
  type ServiceContext,
} from '@penstock/service-kit';
import { outdatedGroups, UNLIMITED } from '../../runs/store/concurrency-groups';
import type { RunStore } from '../../runs/store/run-store';
import type { Deletions } from './deletions';

interface RegistryChangesDependencies {
  bus: Bus;
  database: Database;
  directory: Directory;
  runStore: RunStore;
  deletions: Deletions;
}

/** Follows the stream for pipelines that are deleted, or get a new limit. */
export function followRegistry(context: ServiceContext, deps: RegistryChangesDependencies) {
  return consumeEvents(context, deps.bus, {
    name: 'registry-changes',
    only: { type: REGISTRY_CHANGED_EVENT },
    isReady: () => deps.database.isOpen,
    handle: followEach(context, ({ payload }) => applyChange(deps, payload)),
  });
}

async function applyChange(deps: RegistryChangesDependencies, payload: Uint8Array): Promise<void> {
  const { organizationId, detail } = fromBinary(EventSchema, payload);
  if (detail.case !== 'changeMade') return;
  const { action, target, detailJson } = detail.value;
  if (action === PIPELINE_DELETED) await deps.deletions.mark(organizationId, target);
  if (action === PIPELINE_UPDATED && JSON.parse(detailJson).changed.includes('concurrency')) {
    await applyLimit(deps, organizationId, target);
  }
}

/** The runs that are blocked already get the pipeline's limit as it is now. */
async function applyLimit(
  { directory, runStore }: RegistryChangesDependencies,
  organizationId: string,
  pipelineId: string,
) {
  const request = { organizationId, pipeline: pipelineId };
  const found = await directory
    .ask(undefined, (registry, options) => registry.resolvePipeline(request, options))
    .catch((error: unknown) => {
      if (!isNotFound(error)) throw error;
    });
  if (!found?.pipeline?.updatedAt) return;
  const { concurrency, updatedAt } = found.pipeline;
  const limit = { slots: concurrency?.limit ?? UNLIMITED, setAt: timestampMs(updatedAt) };
  for (let changed = 1; changed > 0;) {
    changed = await runStore.write(async ({ sql, groups }) => {
      for (const group of await outdatedGroups(sql, pipelineId, limit)) groups.set(group.id, group);
      return groups.size;
    });
  }
}
