import { repeat, type Database, type Loop, type ServiceContext } from '@penstock/service-kit';
import type { Catalog } from '../../shared/catalog/catalog';
import { requeue } from '../store/bulk-updates';
import type { ClaimedRun } from '../store/engine';
import { stageSql } from '../store/stages';

const ON_HOLD = `stage = ${stageSql('onHold')}`;

/** Hops through the index from one pipeline with runs on hold to the next. */
const PIPELINES_ON_HOLD = `with recursive found as (
    (select pipeline_id, organization_id from runs where ${ON_HOLD} order by pipeline_id limit 1)
    union all
    select next.* from found, lateral (
      select pipeline_id, organization_id from runs
      where ${ON_HOLD} and pipeline_id > found.pipeline_id order by pipeline_id limit 1
    ) as next
  )
  select pipeline_id as "pipelineId", organization_id as "organizationId" from found`;

interface PipelineOf {
  organizationId: string;
  pipelineId: string;
}

async function isHeld(catalog: Catalog, { organizationId, pipelineId }: PipelineOf) {
  return (await catalog.pipelineNamed({ organizationId }, pipelineId))?.held ?? false;
}

/** Those of these runs whose pipelines are held. One that Restate may have already goes on. */
export async function heldAmong(catalog: Catalog, claimed: ClaimedRun[]): Promise<Set<ClaimedRun>> {
  const verdicts = await Promise.all(
    claimed.map(async ({ run, isFirstClaim }) => isFirstClaim && isHeld(catalog, run)),
  );
  return new Set(claimed.filter((_, index) => verdicts[index]));
}

/** Queues the runs on hold again, oldest first, once their pipeline has been released. */
export function startReleasing(
  { log }: ServiceContext,
  deps: { database: Database; catalog: Catalog; onRequeued: () => void },
): Loop {
  const { database, catalog } = deps;
  return repeat({ task: 'release runs on hold', log, pauseMs: 1000 }, async () => {
    if (!database.isOpen) return 'later';
    const waiting = await database.query<PipelineOf>(PIPELINES_ON_HOLD);
    const released: string[] = [];
    for (const each of waiting) if (!(await isHeld(catalog, each))) released.push(each.pipelineId);
    if (released.length === 0) return 'idle';
    const moved = await requeue(database, 'released', 'select unnest($1::uuid[]) as id', [
      released,
    ]);
    if (moved.hasMoved) deps.onRequeued();
    return moved.mayHaveMore ? 'now' : 'later';
  });
}
