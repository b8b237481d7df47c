import { isFinal, RUN_ENDED_EVENTS, RUN_EVENTS } from '@penstock/api';
import {
  firstIdAt,
  timeOfId,
  type Bus,
  type Database,
  type Loop,
  type ServiceContext,
} from '@penstock/service-kit';
import { republishOnNewStream } from '@penstock/service-kit/bus/republishing';
import { inBatches } from '../../runs/store/batches';
import { inputJsonOf, selectRuns } from '../../runs/store/rows';
import type { Run } from '../../runs/store/run';
import type { RunStore } from '../../runs/store/run-store';
import type { RunTransaction } from '../../runs/store/transaction';

/** Each may bring an input of several megabytes. */
const BATCH_RUNS = 25;

/**
 * This event updates history and cards. It does not say what changed, so it triggers no pipeline.
 */
const REPUBLISHED_EVENT = 'executor:retold';

interface RepublishingDependencies {
  bus: Bus;
  database: Database;
  runStore: RunStore;
}

/**
 * After NATS has lost its stream, publishes the state of each run that may have changed just
 * before.
 */
export function startRepublishing(
  context: ServiceContext,
  { bus, database, runStore }: RepublishingDependencies,
): Loop {
  async function republish(since: Date, closing: AbortSignal): Promise<void> {
    const ids = await changedSince(database, since);
    for (const batch of inBatches(ids, BATCH_RUNS)) {
      closing.throwIfAborted();
      await runStore.write(async (transaction) => {
        for (const run of await selectRuns(transaction.sql, 'id = any($1)', [batch])) {
          await emit(transaction, run, since);
        }
      });
    }
  }
  return republishOnNewStream(context, { bus, database, republish });
}

/** A live run does not say when it last changed, so all count but those that have long queued. */
async function changedSince(database: Database, since: Date): Promise<string[]> {
  const rows = await database.query<{ id: string }>(
    `with recursive owners (id) as (
       -- Hops through the index from one organization with an ended run to the next.
       (select organization_id from runs where stage is null order by 1 limit 1)
       union all
       select (select organization_id from runs
               where stage is null and organization_id > owners.id order by 1 limit 1)
       from owners where id is not null
     )
     select runs.id from owners join runs on organization_id = owners.id
     where stage is null and finished_at >= $1
     union all
     select id from runs where stage is not null and (status <> 'QUEUED' or id >= $2)`,
    [since, firstIdAt(since.getTime())],
  );
  return rows.map(({ id }) => id);
}

async function emit(transaction: RunTransaction, run: Run, since: Date): Promise<void> {
  const input =
    timeOfId(run.id) >= since.getTime() ? await inputJsonOf(transaction.sql, run.id) : 'null';
  transaction.emit(run, typeOf(run), input, run.finishedAt ?? transaction.now);
}

function typeOf({ status, deadLetter }: Run): string {
  if (!isFinal(status)) return REPUBLISHED_EVENT;
  return deadLetter && deadLetter !== 'OPEN' ? RUN_EVENTS.settled : RUN_ENDED_EVENTS[status];
}
