import { anyId, type Database, type Statement } from '@penstock/service-kit';
import type { RequestedAction } from './run';
import { QUEUED_STAGES, stageSql, STARTED_STAGES } from './stages';
import { MOVES } from './state-machine';

// Changes that users do not see, made to many runs without reading them.

const RUNS_AT_ONCE = 5000;

/** A run's place in the order of acceptance. A replay has that of the run which it repeats. */
export const ACCEPTANCE_ORDER = 'coalesce(first_position, position)';

/** Queues the oldest of the runs that have waited for some pipelines. `pipelineIds` is a query. */
export async function requeue(
  database: Database,
  move: 'workerReturned' | 'released',
  pipelineIds: string,
  values: unknown[] = [],
) {
  const { from, to } = MOVES[move];
  const moved = await database.query(
    `with moved as (
       update runs set stage = ${stageSql(to)} where id = any(array(
         select next.id from (${pipelineIds}) as pipeline, lateral (
           select id from runs where pipeline_id = pipeline.id and stage = ${stageSql(from)}
           order by position limit ${RUNS_AT_ONCE} for update skip locked
         ) as next
       ))
       returning 1
     )
     table moved`,
    values,
  );
  return { hasMoved: moved.length > 0, mayHaveMore: moved.length >= RUNS_AT_ONCE };
}

/** Code whose worker has gone takes none of its organization's share, which its graphs need. */
export async function suspendRunsWithoutWorker(
  database: Database,
  servedIds: string,
): Promise<void> {
  const { from, to } = MOVES.suspended;
  await database.query(
    `update runs set stage = ${stageSql(to)} where id = any(array(
       select id from runs
       where stage = ${stageSql(from)} and target is not null and pipeline_id not in (${servedIds})
       for update skip locked
     ))`,
  );
}

/** Requests the action `drop` for each live run of a pipeline, beginning with those that have started. */
export async function dropLiveRuns(
  database: Database,
  { organizationId, pipelineId }: { organizationId: string; pipelineId: string },
  { clock, signal }: { clock: () => number; signal: AbortSignal },
): Promise<void> {
  for (const stages of [STARTED_STAGES, QUEUED_STAGES]) {
    for (;;) {
      // Queued runs do no harm meanwhile, so every other requested action goes before theirs.
      const dueAt = new Date(stages === QUEUED_STAGES ? 0 : clock());
      const dropped = await database.query(
        `with dropped as (
           update runs set wish = 'drop', wish_due_at = $3 where id = any(array(
             select id from runs
             where organization_id = $1 and pipeline_id = $2 and stage in (${stageSql(...stages)})
               and wish is distinct from 'drop'
             limit ${RUNS_AT_ONCE} for update skip locked
           ))
           returning 1
         )
         table dropped`,
        [organizationId, pipelineId, dueAt],
      );
      if (dropped.length < RUNS_AT_ONCE) break;
      signal.throwIfAborted();
    }
  }
}

/**
 * Requests an action for runs that the transaction has locked. The action that is due last is carried
 * out first, so these go in their order, and any that is requested later goes ahead of them.
 */
export function requestOfAction(ids: string[], action: RequestedAction, now: Date): Statement {
  return {
    text: `update runs set wish = $2, wish_due_at = $3::timestamptz - given.place * interval '1 ms'
      from unnest($1::uuid[]) with ordinality as given (id, place) where runs.id = given.id`,
    values: [ids, action, now],
  };
}

/** Gives each replay the place that its dead letter has in the order of acceptance. */
export function inheritanceOfPositions(replayIds: string[], deadLetterIds: string[]): Statement {
  return {
    text: `update runs as replay
      set first_position = (select ${ACCEPTANCE_ORDER} from runs where id = given.dead_letter)
      from unnest($1::uuid[], $2::uuid[]) as given (id, dead_letter)
      where replay.id = given.id and replay.id = ${anyId(1)}`,
    values: [replayIds, deadLetterIds],
  };
}
