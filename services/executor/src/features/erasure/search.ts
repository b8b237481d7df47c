import type { IngestService, SubjectDocument } from '@penstock/api';
import type { Database, Peer } from '@penstock/service-kit';
import { inBatches } from '../../runs/store/batches';
import { runsAbout, runsFollowing, subjectName } from '../../runs/store/erasure';

/** One call or statement takes this many subjects or runs. */
export const BATCH_SIZE = 1000;
/** The search for a key reads all of an organization's history. */
const SEARCH_TIMEOUT_MS = 10 * 60_000;

export interface SearchDependencies {
  database: Database;
  history: Peer<typeof IngestService>;
}

/** The subject itself, which comes first and also stands for its key, and those that have that key. */
export async function coveredSubjects(
  { database, history }: SearchDependencies,
  organizationId: string,
  { type: name, id: value }: SubjectDocument,
): Promise<SubjectDocument[]> {
  const { subjects: recorded } = await history(undefined, (client, options) =>
    client.findSubjectsByKey(
      { organizationId, name, value },
      { ...options, timeoutMs: SEARCH_TIMEOUT_MS },
    ),
  );
  // A subject whose key has since been given another value belongs to someone else.
  const holders = await database.query<SubjectDocument & { matches: boolean }>(
    `select type, id, value = $3 as matches from subject_keys
     where organization_id = $1 and name = $2
       and (value = $3 or (type, id) in (select * from unnest($4::text[], $5::text[])))`,
    [
      organizationId,
      name,
      value.normalize(),
      recorded.map(({ type }) => type),
      recorded.map(({ id }) => id),
    ],
  );
  const covered = new Map(
    [...recorded, ...holders].map(({ type, id }) => [subjectName({ type, id }), { type, id }]),
  );
  for (const holder of holders) if (!holder.matches) covered.delete(subjectName(holder));
  const own = { type: name, id: value, keys: { [name]: value } };
  covered.delete(subjectName(own));
  return [own, ...covered.values()];
}

/** Gates are only in history, and a new durable run may not be there yet, so both are asked. */
export async function coveredRuns(
  deps: SearchDependencies,
  organizationId: string,
  subjects: SubjectDocument[],
) {
  const { database } = deps;
  const stored = await runsAbout(database, organizationId, subjects);
  const own = [...new Set(stored.concat(await recordedRuns(deps, organizationId, subjects)))];
  if (own.length === 0) return own;
  return own.concat(await runsFollowing(database, organizationId, own));
}

export async function recordedRuns(
  { history }: SearchDependencies,
  organizationId: string,
  all: SubjectDocument[],
) {
  const found: string[][] = [];
  for (const subjects of inBatches(all, BATCH_SIZE)) {
    const { runIds } = await history(undefined, (client, options) =>
      client.findRunsOfSubjects({ organizationId, subjects }, options),
    );
    found.push(runIds);
  }
  return found.flat();
}

export async function liveIdsAmong(database: Database, runIds: string[]): Promise<string[]> {
  const rows = await database.query<{ id: string }>(
    'select id from runs where id = any($1) and stage is not null order by id',
    [runIds],
  );
  return rows.map(({ id }) => id);
}
