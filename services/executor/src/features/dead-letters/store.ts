import { filtering, firstIdAt } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';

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

/** When its input was first accepted. A replay that fails again keeps its place among the others. */
const POSITION = 'coalesce(first_position, position)';

const ORDERS = { newest: 'id desc', accepted: POSITION };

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
    [`${POSITION} >`, search.afterPosition],
  ]);
  return sql.query(
    `select id, ${POSITION} as accepted from runs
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
     order by ${POSITION}, id`,
    [organizationId, ids],
  );
  return rows.map(({ id }) => id);
}

/** Gives a replay the place that its dead letter has in the order of acceptance. */
export async function inheritPosition(sql: EntityManager, replayId: string, deadLetterId: string) {
  await sql.query(
    `update runs set first_position = (select ${POSITION} from runs where id = $2) where id = $1`,
    [replayId, deadLetterId],
  );
}
