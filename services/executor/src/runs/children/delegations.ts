import type { EntityManager } from 'typeorm';

export interface Delegation {
  callerId: string;
  /** The index of a helper's step, or a random name for a call from within an author's. */
  step: string;
  runId: string;
  isIndependent: boolean;
}

const COLUMNS = `caller_id as "callerId", step, run_id as "runId", is_independent as "isIndependent"`;

export async function addDelegation(sql: EntityManager, delegation: Delegation): Promise<void> {
  const { callerId, step, runId, isIndependent } = delegation;
  await sql.query('insert into delegations values ($1, $2, $3, $4) on conflict do nothing', [
    callerId,
    step,
    runId,
    isIndependent,
  ]);
}

export function delegationsOf(sql: EntityManager, callerId: string): Promise<Delegation[]> {
  return sql.query(`select ${COLUMNS} from delegations where caller_id = $1`, [callerId]);
}

export async function delegationAt(sql: EntityManager, callerId: string, step: string) {
  const [found]: Delegation[] = await sql.query(
    `select ${COLUMNS} from delegations where caller_id = $1 and step = $2`,
    [callerId, step],
  );
  return found;
}

/** The steps that are to be signalled when these runs end. */
export async function stepsAwaiting(
  sql: EntityManager,
  runIds: string[],
): Promise<(Delegation & { invocationId: string })[]> {
  if (runIds.length === 0) return [];
  return sql.query(
    `select ${COLUMNS}, (select invocation_id from runs where id = caller_id) as "invocationId"
     from delegations where run_id = any($1) and step ~ '^\\d+$'`,
    [runIds],
  );
}

export async function removeDelegations(
  sql: EntityManager,
  callerIds: string[],
): Promise<Delegation[]> {
  if (callerIds.length === 0) return [];
  return sql.query(
    `with gone as (delete from delegations where caller_id = any($1) returning ${COLUMNS}) table gone`,
    [callerIds],
  );
}
