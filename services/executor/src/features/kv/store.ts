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
  const [row] = await database.query<{ value: string }>(
    `select value from kv where ${ITS} and coalesce(expires_at, 'infinity') > $4`,
    [place.organizationId, place.scope, place.key, now],
  );
  return row?.value;
}

export async function writeValue(database: Database, place: Place, write: Write): Promise<void> {
  const { value, expiresAt, effect } = write;
  const name = [place.organizationId, place.scope, place.key];
  await database.transaction(async (sql) => {
    if (effect) {
      const fresh: unknown[] = await sql.query(
        `insert into effects values ($1, $2, 'null') on conflict do nothing returning 1`,
        [effect.lineage, effect.key],
      );
      if (fresh.length === 0) return;
    }
    if (value === undefined) return sql.query(`delete from kv where ${ITS}`, name);
    await sql.query(
      `insert into kv values ($1, $2, $3, $4, $5)
       on conflict (organization_id, scope, key) do update set value = $4, expires_at = $5`,
      [...name, value, expiresAt],
    );
  });
}
