import { filtering, firstIdAt } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';

/** A filter that is left out, or empty, matches every dead letter. */
export interface DeadLetterSearch {
  pipelineId?: string | undefined;
  errorClass?: string;
  since?: Date | undefined;
  until?: Date | undefined;
  afterId?: string | undefined;
  beforeId?: string | undefined;
  order: 'asc' | 'desc';
  limit: number;
}

/** The ids of the open dead letters that match, in the order of their acceptance. */
export async function searchDeadLetters(
  sql: EntityManager,
  organizationId: string,
  search: DeadLetterSearch,
): Promise<string[]> {
  const { conditions, values } = filtering([
    ['organization_id =', organizationId],
    ['pipeline_id =', search.pipelineId],
    ['error_class =', search.errorClass],
    ['id >=', search.since && firstIdAt(search.since.getTime())],
    ['id <', search.until && firstIdAt(search.until.getTime())],
    ['id >', search.afterId],
    ['id <', search.beforeId],
  ]);
  const rows: { id: string }[] = await sql.query(
    `select id from runs
     where dead_letter = 'OPEN' and ${conditions}
       and pipeline_id not in (select pipeline_id from deleted_pipelines)
     order by id ${search.order} limit ${search.limit}`,
    values,
  );
  return rows.map(({ id }) => id);
}

/** The first of the ids that is not a dead letter of the organization's, and never was. */
export async function firstStranger(sql: EntityManager, organizationId: string, ids: string[]) {
  const rows: { id: string }[] = await sql.query(
    'select id from runs where organization_id = $1 and id = any($2) and dead_letter is not null',
    [organizationId, ids],
  );
  const known = new Set(rows.map(({ id }) => id));
  return ids.find((id) => !known.has(id));
}
