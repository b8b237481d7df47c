import type { ErasedCounts, SubjectDocument } from '@penstock/api';
import { scanRange, type Database } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { subjectName } from '../../runs/store/erasure';

/** Another runner takes an erasure over once this one has not been heard of for so long. */
const LEASE = `interval '10 s'`;

export type Counts = Omit<ErasedCounts, '$typeName' | '$unknown'>;

export interface Erasure {
  id: string;
  organizationId: string;
  actor: string;
  /** Null once they have been erased. All that is left then is to remove what has come late. */
  subjects: SubjectDocument[] | null;
  runIds: string[];
  receipt: Counts;
  createdAt: Date;
}

export async function insertErasure(database: Database, erasure: Erasure): Promise<void> {
  const { id, organizationId, actor, subjects, runIds, receipt, createdAt } = erasure;
  await database.query(
    `insert into erasures values ($1, $2, $3, $4, $5, $6, $7, now() + ${LEASE})`,
    [
      id,
      organizationId,
      actor,
      JSON.stringify(subjects),
      runIds,
      JSON.stringify(receipt),
      createdAt,
    ],
  );
}

export async function saveRunIds(database: Database, { id, runIds }: Erasure): Promise<void> {
  await database.query('update erasures set run_ids = $2 where id = $1', [id, runIds]);
}

/** Keeps the counts so far, and renews the lease. */
export async function saveProgress(database: Database, { id, receipt }: Erasure): Promise<void> {
  await database.query(
    `update erasures set receipt = $2, due_at = now() + ${LEASE} where id = $1`,
    [id, JSON.stringify(receipt)],
  );
}

export async function claimDue(database: Database, except: string[]): Promise<Erasure | undefined> {
  const [erasure] = await database.query<Erasure>(
    `with claimed as (
       update erasures set due_at = now() + ${LEASE} where id = (
         select id from erasures where due_at < now() and id <> all($1)
         order by due_at limit 1 for update skip locked
       )
       returning id, organization_id as "organizationId", actor, subjects, run_ids as "runIds", receipt,
         created_at as "createdAt"
     )
     table claimed`,
    [except],
  );
  return erasure;
}

/** Forgets whom it was about. Says false if another runner has done so first. */
export async function markFinished(sql: EntityManager, { id }: Erasure): Promise<boolean> {
  const marked: unknown[] = await sql.query(
    `with marked as (
       update erasures set subjects = null, due_at = now() + interval '1 minute'
       where id = $1 and subjects is not null returning 1
     )
     table marked`,
    [id],
  );
  return marked.length > 0;
}

export async function postpone(database: Database, { id }: Erasure): Promise<void> {
  await database.query(`update erasures set due_at = now() + interval '10 minutes' where id = $1`, [
    id,
  ]);
}

export async function removeErasure(database: Database, { id }: Erasure): Promise<void> {
  await database.query('delete from erasures where id = $1', [id]);
}

/** An event's id stays, so that it is still known if it is sent again. */
const emptyingEvents = (conditions: string) => `
  with emptied as (
    update events set payload = 'null', subject = null
    where ${conditions} and (payload <> 'null' or subject is not null)
    returning organization_id, id
  ), unfiled as (
    delete from resource_events where organization_id = (select organization_id from emptied limit 1)
      and event_id in (select id from emptied)
  )
  select from emptied`;

export async function emptyEvents(
  sql: EntityManager,
  organizationId: string,
  ids: string[],
): Promise<number> {
  const emptied: unknown[] = await sql.query(
    emptyingEvents('organization_id = $1 and id = any($2)'),
    [organizationId, ids],
  );
  return emptied.length;
}

/** Removes subjects with their keys and histories, and empties the events about them. */
export async function removeSubjects(
  database: Database,
  organizationId: string,
  subjects: SubjectDocument[],
) {
  const removeFrom = async (table: string) => {
    const gone = await database.query(
      `with gone as (
         delete from ${table}
         where organization_id = $1 and (type, id) in (select * from unnest($2::text[], $3::text[]))
         returning 1
       )
       table gone`,
      [organizationId, subjects.map(({ type }) => type), subjects.map(({ id }) => id)],
    );
    return gone.length;
  };
  const events = await scanRange(
    database,
    { table: 'events', organizationId, key: 'received_at' },
    (page) => emptyingEvents(`${page} and subject = any($1)`),
    [subjects.map(subjectName)],
  );
  await removeFrom('subject_keys');
  await removeFrom('subjects');
  return { events: events.length, statusEntries: await removeFrom('status_entries') };
}
