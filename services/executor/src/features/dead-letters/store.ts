import { anyId, filtering, firstIdAt } from '@penstock/service-kit';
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

function openAmong(organizationId: string, search: Omit<DeadLetterSearch, 'order' | 'limit'>) {
  const { conditions, values } = filtering([
    ['organization_id =', organizationId],
    ['pipeline_id =', search.pipelineId],
    ['error_class =', search.errorClass],
    ['id >=', search.since && firstIdAt(search.since.getTime())],
    ['id <', search.until && firstIdAt(search.until.getTime())],
    ['id <', search.beforeId],
    [`${ACCEPTANCE_ORDER} >`, search.afterPosition],
  ]);
  const source = `runs where dead_letter = 'OPEN' and ${conditions}
    and pipeline_id not in (select pipeline_id from deleted_pipelines)`;
  return { source, values };
}

/** The open dead letters that match. */
export function searchDeadLetters(
  sql: EntityManager,
  organizationId: string,
  search: DeadLetterSearch,
): Promise<{ id: string; accepted: string }[]> {
  const { source, values } = openAmong(organizationId, search);
  return sql.query(
    `select id, ${ACCEPTANCE_ORDER} as accepted from ${source} order by ${ORDERS[search.order]} limit ${search.limit}`,
    values,
  );
}

export function countDeadLetters(
  sql: EntityManager,
  organizationId: string,
  search: Parameters<typeof openAmong>[1],
): Promise<{ pipelineId: string; errorClass: string; count: number }[]> {
  const { source, values } = openAmong(organizationId, search);
  return sql.query(
    `select pipeline_id as "pipelineId", error_class as "errorClass", count(*)::int from ${source}
     group by 1, 2 order by 3 desc, 1, 2`,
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

const BATCH = { runs: 100, bytes: 4 * 1024 * 1024 };

/** Cuts some runs' ids, in their order, into batches whose inputs and outcomes are small together. */
export async function batchesOf(sql: EntityManager, ids: string[]): Promise<string[][]> {
  const rows: { id: string; bytes: number }[] = await sql.query(
    `select id, octet_length(input) + coalesce(octet_length(outcome), 0) as bytes from runs
     where id = ${anyId(1)}`,
    [ids],
  );
  const sizes = new Map(rows.map(({ id, bytes }) => [id, bytes]));
  const batches: string[][] = [];
  let bytes = Infinity;
  for (const id of ids) {
    const size = sizes.get(id) ?? 0;
    const last = batches.at(-1);
    if (last && last.length < BATCH.runs && (bytes += size) <= BATCH.bytes) last.push(id);
    else {
      batches.push([id]);
      bytes = size;
    }
  }
  return batches;
}
