import { filtering, firstIdAt } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { ACCEPTANCE_ORDER } from '../../runs/store/bulk-updates';

/** A filter that is left out, or empty, matches every dead letter. */
export interface DeadLetterSearch {
  pipelineId?: string | undefined;
  errorClass?: string;
  since?: Date | undefined;
  until?: Date | undefined;
  beforeId?: string | undefined;
  afterPosition?: string | undefined;
  order: keyof typeof ORDERS;
  limit: number;
}

const ORDERS = { newest: 'id desc', accepted: ACCEPTANCE_ORDER };

/** The open dead letters that match. */
export function searchDeadLetters(
  sql: EntityManager,
  organizationId: string,
  search: DeadLetterSearch,
): Promise<{ id: string; accepted: string }[]> {
  const { conditions, values } = filtering([
    ['organization_id =', organizationId],
    ['pipeline_id =', search.pipelineId],
    ['error_class =', search.errorClass],
    ['id >=', search.since && firstIdAt(search.since.getTime())],
    ['id <', search.until && firstIdAt(search.until.getTime())],
    ['id <', search.beforeId],
    [`${ACCEPTANCE_ORDER} >`, search.afterPosition],
  ]);
  return sql.query(
    `select id, ${ACCEPTANCE_ORDER} as accepted from runs
     where dead_letter = 'OPEN' and ${conditions}
       and pipeline_id not in (select pipeline_id from deleted_pipelines)
     order by ${ORDERS[search.order]} limit ${search.limit}`,
    values,
  );
}

/** Those of the ids that are or were the organization's dead letters, in the order of acceptance. */
export async function deadLettersAmong(sql: EntityManager, organizationId: string, ids: string[]) {
  const rows: { id: string }[] = await sql.query(
    `select id from runs where organization_id = $1 and id = any($2) and dead_letter is not null
     order by ${ACCEPTANCE_ORDER}, id`,
    [organizationId, ids],
  );
  return rows.map(({ id }) => id);
}
