import type { Database } from '@penstock/service-kit';

interface Place {
  organizationId: string;
  scope: string;
  key: string;
}

interface Write {
  /** JSON text. Unset deletes the key. */
  value: string | undefined;
  expiresAt: Date | undefined;
  /** With this, a write that is repeated does not undo what others have written since. */
  effect: { lineage: string; key: string } | undefined;
}

const ITS = 'organization_id = $1 and scope = $2 and key = $3';

export async function readValue(database: Database, place: Place, now: Date) {
  const [row] = await database.execute<{ value: string }>({
    text: `select value from kv where ${ITS} and coalesce(expires_at, 'infinity') > $4`,
    values: [place.organizationId, place.scope, place.key, now],
  });
  return row?.value;
}

/** Notes the write's effect, if it has one. `due` has a row unless that was noted before. */
const NOTE_EFFECT = `with noted as (
    insert into effects select $4, $5, 'null' where $5::uuid is not null
    on conflict do nothing returning 1
  ), due as (select where $5::uuid is null or exists (table noted))`;

export async function writeValue(database: Database, place: Place, write: Write): Promise<void> {
  const { value, expiresAt, effect } = write;
  const values = [place.organizationId, place.scope, place.key, effect?.lineage, effect?.key];
  await database.execute(
    value === undefined
      ? { text: `${NOTE_EFFECT} delete from kv where ${ITS} and exists (table due)`, values }
      : {
          text: `${NOTE_EFFECT} insert into kv select $1, $2, $3, $6, $7 from due
            on conflict (organization_id, scope, key) do update set value = $6, expires_at = $7`,
          values: [...values, value, expiresAt],
        },
  );
}
