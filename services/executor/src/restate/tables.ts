import { isInvocationId } from '@penstock/restate';
import type { RestateClient } from './client';

// What Restate's SQL says of invocations. It takes no parameters, so only checked words go in.

function listOf(words: string[]): string {
  return words.flatMap((word) => (/^[\w.-]+$/.test(word) ? `'${word}'` : [])).join();
}

/** Restate refuses a whole query for one id that it cannot read. */
function idsOf(ids: string[]): string {
  return listOf(ids.filter(isInvocationId));
}

async function select<Row>(restate: RestateClient, query: string): Promise<Row[]> {
  if (query.includes(' in ()')) return [];
  return (await restate.askAdmin<{ rows: Row[] }>('POST', '/query', { query })).rows;
}

/** Such as "invoked", "suspended", "paused" or "completed", by id. */
export async function statusesOf(restate: RestateClient, ids: string[]) {
  const rows = await select<{ id: string; status: string }>(
    restate,
    `select id, status from sys_invocation_status where id in (${idsOf(ids)})`,
  );
  return new Map(rows.map(({ id, status }) => [id, status]));
}

/** A column that is null is left out. */
export interface InvocationRow {
  id: string;
  status: string;
  service: string;
  handler: string;
  key?: string;
  type: 'service' | 'virtual_object' | 'workflow';
  idempotency_key?: string;
  caller?: string;
  scheduled_start_at?: string;
  protocol_version?: number;
  journal_size?: number;
  awaiting?: string;
}

export async function invocationRows(restate: RestateClient, ids: string[]) {
  const rows = await select<InvocationRow>(
    restate,
    `select id, status, target_service_name as service, target_handler_name as handler,
            target_service_key as key, target_service_ty as type, idempotency_key,
            invoked_by_service_name as caller, scheduled_start_at, journal_size,
            pinned_service_protocol_version as protocol_version,
            suspended_waiting_future_json as awaiting
     from sys_invocation_status where id in (${idsOf(ids)})`,
  );
  return new Map(rows.map((row) => [row.id, row]));
}

/**
 * Some invocations of these services that are under way or wait to be tried again, or are children
 * that were paused before they began.
 */
export async function stalledOf(restate: RestateClient, services: string[], most: number) {
  const rows = await select<{ id: string }>(
    restate,
    `select id from sys_invocation_status
     where target_service_name in (${listOf(services)})
       and (status = 'invoked' or (status = 'paused' and invoked_by = 'service' and journal_size <= 2))
     limit ${most}`,
  );
  return rows.map(({ id }) => id);
}

export async function journalBytes(restate: RestateClient, ids: string[]) {
  const rows = await select<{ id: string; bytes: number }>(
    restate,
    `select id, sum(raw_length) as bytes from sys_journal where id in (${idsOf(ids)}) group by id`,
  );
  return new Map(rows.map(({ id, bytes }) => [id, bytes]));
}

export interface EntryRow {
  id: string;
  index: number;
  entry_type: string;
  name?: string;
  /** In hex. */
  raw: string;
}

export function journalEntries(restate: RestateClient, ids: string[]): Promise<EntryRow[]> {
  const columns = 'id, index, entry_type, name, raw';
  return select(restate, `select ${columns} from sys_journal where id in (${idsOf(ids)})`);
}

export interface PauseFailure {
  error_code: number;
  error_message: string;
  restate_doc_error_code?: string;
  related_command_index?: number;
  related_command_name?: string;
}

/** The failure on which Restate last gave up on an invocation. None if it was asked to pause. */
export async function pauseFailureOf(restate: RestateClient, id: string) {
  const [row] = await select<{ event_json: string }>(
    restate,
    `select event_json from sys_journal_events where id in (${idsOf([id])}) and event_type = 'Paused'
     order by appended_at desc limit 1`,
  );
  const event: { last_failure?: PauseFailure } = JSON.parse(row?.event_json ?? '{}');
  return event.last_failure;
}
