import type { Database } from '@penstock/service-kit';

/** Past this, the oldest are dropped. */
const MOST_PARKED = 10_000;

export interface ParkedEvent {
  id: string;
  payload: Uint8Array;
}

/** Where events wait that could not be applied, so that they hold up no others. */
export class Parking {
  constructor(private readonly database: Database) {}

  async park(subject: string, payload: Uint8Array, cause: unknown): Promise<void> {
    await this.database.query(
      `with parked as (
         insert into parked_events (subject, payload, cause) values ($1, $2, $3) returning id
       )
       delete from parked_events where id <= (select id from parked) - $4`,
      [subject, payload, JSON.stringify(String(cause)), MOST_PARKED],
    );
  }

  async next(afterId: string): Promise<ParkedEvent | undefined> {
    const [event] = await this.database.query<ParkedEvent>(
      'select id, payload from parked_events where id > $1 order by id limit 1',
      [afterId],
    );
    return event;
  }

  async remove(id: string): Promise<void> {
    await this.database.query('delete from parked_events where id = $1', [id]);
  }

  async size(): Promise<number> {
    const [row] = await this.database.query<{ size: number }>(
      'select count(*)::int as size from parked_events',
    );
    return row?.size ?? 0;
  }
}
