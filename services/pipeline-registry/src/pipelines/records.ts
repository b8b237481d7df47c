import { LIFECYCLE_EVENTS, topics } from '@penstock/api';
import { EDITION } from '@penstock/graph';
import type { JsonObject } from '@penstock/json';
import { Versions, type PipelineRow, type VersionRow } from '../catalog/pipelines';
import type { Change } from '../changes/change';
import { Schedules } from '../schedules/store';

export type Content = Pick<VersionRow, 'definition' | 'tests'>;

export async function addVersion(
  { sql, call, now }: Change,
  row: Pick<PipelineRow, 'id' | 'version'>,
  { definition, tests }: Content,
) {
  await sql.insert(Versions, {
    pipelineId: row.id,
    version: row.version,
    definition,
    tests,
    edition: EDITION,
    createdBy: call.caller.actor,
    createdAt: now,
  });
}

export async function announcePipeline(
  change: Change,
  action: string,
  row: PipelineRow,
  detail: JsonObject = {},
  former = row,
): Promise<void> {
  const { id, organizationId, key, trigger, enabled, version } = row;
  const isScheduled = row.codeState || (await change.sql.existsBy(Schedules, { pipelineId: id }));
  const triggers = [row, former].flatMap((each) => [each.trigger, ...each.codeTriggers]);
  return change.announce({
    organizationId,
    action,
    target: id,
    detail: { key, trigger, enabled, version, ...detail },
    topics: [
      ...new Set([
        ...triggers.map((each) => topics.trigger(organizationId, each)),
        ...[id, key, former.key].map((each) => topics.pipeline(organizationId, each)),
        topics.schedules(organizationId),
        ...(row.candidate || former.candidate ? [topics.reviews] : []),
        ...(isScheduled ? [topics.scheduledOrganizations] : []),
        ...(triggers.some((each) => LIFECYCLE_EVENTS.includes(each))
          ? [topics.lifecycleTriggers]
          : []),
      ]),
    ],
  });
}
