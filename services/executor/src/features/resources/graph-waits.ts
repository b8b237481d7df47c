import type { Database } from '@penstock/service-kit';
import type { ResourcesPort } from '../../engines/graph/ports';
import { filedAs, lockResources } from './store';

/** Gives a graph's `wait-for-event` the events and the watches that code has. */
export function resourcesForGraphs(database: Database, clock: () => number): ResourcesPort {
  return {
    nextEvent: ({
      run: { id, organizationId },
      types,
      since,
      until,
      exceptIds,
      watch,
      ...search
    }) =>
      database.transaction(async (sql) => {
        const resource = filedAs(search.resource);
        const isOver = until !== undefined && until.getTime() <= clock();
        await lockResources(sql, [{ organizationId, resource }]);
        const [event]: { eventId: string; type: string; payload: string }[] = await sql.query(
          `select event_id as "eventId", type, payload
           from resource_events r join events e on e.organization_id = r.organization_id and e.id = event_id
           where r.organization_id = $1 and resource = $2
             and created_at between $3 and coalesce($4::timestamptz, 'infinity')
             and ($5::text[] = '{}' or type = any($5)) and event_id <> all($6)
           order by position limit 1`,
          [organizationId, resource, since, until, types, exceptIds],
        );
        if (event || isOver) return event ?? 'timed out';
        await sql.query(
          `insert into watches (run_id, step, organization_id, resource, authors, ignored_authors, types)
           values ($1, $2, $3, $4, '{}', '{}', $5) on conflict do nothing`,
          [id, watch, organizationId, resource, types],
        );
        return 'watching';
      }),
  };
}
