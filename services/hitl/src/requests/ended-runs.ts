import type { Entry } from './book';
import { lockName, selectRequests, type Stored } from './store';

interface EndedRun {
  organizationId: string;
  runId: string;
  succeeded: boolean;
}

/** Closes a run's requests, and records its end so that one which opens late is closed too. */
export async function closeForRun(entry: Entry, run: EndedRun): Promise<void> {
  const { sql, now } = entry;
  const { organizationId, runId, succeeded } = run;
  await lockName(sql, runId);
  await sql.query('insert into ended_runs values ($1, $2, $3) on conflict do nothing', [
    runId,
    succeeded,
    now,
  ]);
  const open = await selectRequests(
    sql,
    `organization_id = $1 and run_id = $2 and status = 'PENDING' order by id for update`,
    [organizationId, runId],
  );
  for (const stored of open) await closeWithRun(entry, stored, succeeded);
}

/** For a request that has just opened, under its run's lock. */
export async function closeIfRunEnded(entry: Entry, stored: Stored): Promise<void> {
  const [ended]: { succeeded: boolean }[] = await entry.sql.query(
    'select succeeded from ended_runs where id = $1',
    [stored.request.runId],
  );
  if (ended) await closeWithRun(entry, stored, ended.succeeded);
}

async function closeWithRun(entry: Entry, stored: Stored, succeeded: boolean): Promise<void> {
  const isDetached = !stored.inside.run?.signal;
  if (succeeded && isDetached) return;
  // Nobody is left to signal.
  const { inside } = stored;
  const run = inside.run && { ...inside.run, signal: '' };
  await entry.close({ ...stored, inside: { ...inside, run } }, 'CANCELLED', {
    reason: 'cancelled: its run has ended',
  });
}
