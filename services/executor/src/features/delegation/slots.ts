import type { Database } from '@penstock/service-kit';
import { lockNames } from '../../runs/store/locks';

export interface Slot {
  organizationId: string;
  name: string;
  holder: string;
  limit: number;
  /** 0 gives it back. */
  holdMs: number;
}

/** Takes one of a name's slots, or keeps the holder's own for longer. Says whether it has one. */
export function holdSlot(database: Database, slot: Slot): Promise<boolean> {
  const { organizationId, name, holder, limit, holdMs } = slot;
  const its = 'organization_id = $1 and name = $2';
  return database.transaction(async (sql) => {
    await lockNames(sql, [organizationId + name]);
    await sql.query(
      `delete from slots where ${its} and (held_until < clock_timestamp() or holder = $3)`,
      [organizationId, name, holder],
    );
    if (holdMs === 0) return false;
    const taken: unknown[] = await sql.query(
      `insert into slots select $1, $2, $3, clock_timestamp() + $5 * interval '1 ms'
       where (select count(*) from slots where ${its}) < $4 returning 1`,
      [organizationId, name, holder, limit, holdMs],
    );
    return taken.length > 0;
  });
}
