import type { Database } from '@penstock/service-kit';

interface Place {
  organizationId: string;
  scope: string;
  key: string;
  /** The run that reads or writes. One that has ended can do neither. */
  runId: string;
}

interface Write {
  /** JSON text. Unset deletes the key. */
  value: string | undefined;
  expiresAt: Date | undefined;
  /** With this, a write that is repeated does not undo what others have written since. */
  effect: { lineage: string; key: string } | undefined;
}

const ITS = 'organization_id = $1 and scope = $2 and key = $3';

/** It has a row if the run is live. Asking in the same statement saves each step a wait. */
const LIVE = 'live as (select from runs where id = $4 and stage is not null)';

const valuesOf = ({ organizationId, scope, key, runId }: Place) => [
  organizationId,
  scope,
  key,
  runId,
];

/** Gives `undefined` if the run has ended. */
export async function readValue(database: Database, place: Place, now: Date) {
  const [row] = await database.execute<{ value: string | null }>({
    text: `with ${LIVE}
      select (select value from kv where ${ITS} and coalesce(expires_at, 'infinity') > $5) from live`,
    values: [...valuesOf(place), now],
  });
  return row;
}

/** Notes the write's effect, if it has one. `due` has a row unless that was noted before. */
const DUE = `${LIVE}, noted as (
    insert into effects select $5, $6, 'null' from live where $6::uuid is not null
    on conflict do nothing returning 1
  ), due as (select from live where $6::uuid is null or exists (table noted))`;

const DELETE = `with ${DUE}, written as (delete from kv where ${ITS} and exists (table due)) table live`;

const SET = `with ${DUE}, written as (
    insert into kv select $1, $2, $3, $7, $8 from due
    on conflict (organization_id, scope, key) do update set value = $7, expires_at = $8
  )
  table live`;

/** Says whether the run is live. */
export async function writeValue(database: Database, place: Place, write: Write): Promise<boolean> {
  const { value, expiresAt, effect } = write;
  const values = [...valuesOf(place), effect?.lineage, effect?.key];
  const rows = await database.execute(
    value === undefined
      ? { text: DELETE, values }
      : { text: SET, values: [...values, value, expiresAt] },
  );
  return rows.length > 0;
}
