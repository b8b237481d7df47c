import { CONVERSATIONS } from '@penstock/api';
import {
  firstIdAt,
  rangeRemover,
  repeatSweep,
  rowRemover,
  type Database,
  type Directory,
  type Loop,
  type ServiceContext,
} from '@penstock/service-kit';
import { endedRunsOf } from '../../runs/store/ended-runs';
import { REMOVAL_OF_UNWANTED_ANSWERS } from '../../runs/store/sealed';
import type { ScheduleCatalog } from '../../triggers/schedules/catalog';
import { Blobs } from '../blobs/blobs';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
/** A chain that has not grown for this long is counted from nothing again. */
const CHAIN_DAYS = 30;

const BULK_ACTION_DAYS = 7;

interface RetentionDependencies {
  database: Database;
  directory: Directory;
  schedules: ScheduleCatalog;
  blobs: Blobs;
}

/**
 * Removes ended runs and the ids of events once their organization's retention is over. It never
 * removes a live run or an open dead letter, nor the effects that a replay of a failed run would recall.
 */
export function startRetention({ log, clock }: ServiceContext, deps: RetentionDependencies): Loop {
  const { database, directory, schedules, blobs } = deps;
  return repeatSweep({ task: 'remove old runs', log }, directory, async (days, closing) => {
    const remove = rowRemover(database, closing);
    const removeIn = rangeRemover(database, closing);
    const ago = (ms: number) => new Date(clock() - ms);

    for (const [organizationId, kept] of Object.entries(days)) {
      const before = [organizationId, ago(kept * DAY_MS)];
      await removeIn(
        { ...endedRunsOf(organizationId), before: ago(kept * DAY_MS) },
        `dead_letter is distinct from 'OPEN'`,
      );
      await remove('events', 'organization_id = $1 and received_at < $2', before);
      await remove('resource_events', 'organization_id = $1 and created_at < $2', before);
      for (const table of ['pull_requests', 'commit_checks']) {
        await remove(table, 'organization_id = $1 and seen_at < $2', before);
      }
      await remove(
        'kv',
        `organization_id = $1 and scope = $2 and left(key, 36) not in (
           select id::text from runs where organization_id = $1 and stage is not null)`,
        [organizationId, CONVERSATIONS.ofRun],
      );
    }
    await removeIn(
      { table: 'effects', key: 'lineage' },
      `kept_at < $1
       and not exists (select from runs where lineage = effects.lineage and stage is not null)
       and not exists (select from runs where lineage = effects.lineage
         and status = 'FAILED' and dead_letter is distinct from 'REPLAYED')`,
      [ago(HOUR_MS)],
    );
    await database.query(REMOVAL_OF_UNWANTED_ANSWERS);
    await remove('kv', 'expires_at < $1', [ago(0)]);
    await remove(
      'watches',
      'not exists (select from runs where id = run_id and stage is not null)',
      [],
    );
    await remove('bulk_actions', 'created_at < $1', [ago(BULK_ACTION_DAYS * DAY_MS)]);
    await remove('quota_counts', 'expires_at < now()', []);
    await remove('slots', 'held_until < now()', []);
    await remove('worker_replicas', 'seen_at < $1', [ago(HOUR_MS)]);
    // A chain cannot have grown before its first run was accepted.
    const idleSince = ago(CHAIN_DAYS * DAY_MS);
    await removeIn(
      { table: 'chains', key: 'root_id', before: firstIdAt(idleSince.getTime()) },
      'grown_at < $1',
      [idleSince],
    );

    const fired = await database.query<{ id: string }>(
      'select distinct organization_id as id from schedule_fires',
    );
    for (const { id } of fired) {
      const current = (await schedules.of(id)).schedules.map((schedule) => schedule.id);
      const isGone = 'organization_id = $1 and schedule_id <> all($2) and due_at < $3';
      await remove('schedule_fires', isGone, [id, current, ago(HOUR_MS)]);
    }

    await blobs.removeExpired(closing);
  });
}
