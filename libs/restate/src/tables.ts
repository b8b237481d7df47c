import { GRAPH_SERVICE, type RestateClient } from './client';
import { isInvocationId } from './ids';

// What Restate's SQL says of invocations. It takes no parameters, so only checked words go in.

const SCAN_ROWS = 20_000;
/** A search that is not by id also reads the invocations that have ended in the last day. */
const SCAN_TIMEOUT_MS = 100_000;

/** The signal by which Restate cancels an invocation, as a journal has it. */
const CANCELLATION = '"SignalIndex":1}';

function listOf(words: string[]): string {
  return words.flatMap((word) => (/^[\w.-]+$/.test(word) ? `'${word}'` : [])).join();
}

/** Restate refuses a whole query for one id that it cannot read. */
function idsOf(ids: string[]): string {
  return listOf(ids.filter(isInvocationId));
}

async function select<Row>(
  restate: RestateClient,
  query: string,
  timeoutMs?: number,
): Promise<Row[]> {
  if (query.includes(' in ()')) return [];
  return (await restate.askAdmin<{ rows: Row[] }>('POST', '/query', { query }, timeoutMs)).rows;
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
  /** For a graph's run, its organization's id. */
  scope?: string;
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

const INVOCATION_COLUMNS = `
  id, status, scope, target_service_name as service, target_handler_name as handler,
  target_service_key as key, target_service_ty as type, idempotency_key,
  invoked_by_service_name as caller, scheduled_start_at, journal_size,
  pinned_service_protocol_version as protocol_version, suspended_waiting_future_json as awaiting`;

export async function invocationRows(restate: RestateClient, ids: string[]) {
  const rows = await select<InvocationRow>(
    restate,
    `select ${INVOCATION_COLUMNS} from sys_invocation_status where id in (${idsOf(ids)})`,
  );
  return new Map(rows.map((row) => [row.id, row]));
}

export interface InvocationSearch {
  services: string[];
  /** Leaves out the graphs of other organizations. */
  organizationId?: string | undefined;
}

/** The invocations that have not ended, a page at a time. */
export async function* unendedInvocations(
  restate: RestateClient,
  { services, organizationId }: InvocationSearch,
): AsyncGenerator<InvocationRow[]> {
  const isInScope = organizationId
    ? `(target_service_name <> '${GRAPH_SERVICE}' or scope in (${listOf([organizationId])}))`
    : 'true';
  for (let after = 'inv'; ;) {
    const page = await select<InvocationRow>(
      restate,
      `select ${INVOCATION_COLUMNS} from sys_invocation_status
       where status <> 'completed' and target_service_name in (${listOf(services)})
         and ${isInScope} and id > ${listOf([after])}
       order by id limit ${SCAN_ROWS}`,
      SCAN_TIMEOUT_MS,
    );
    const last = page.at(-1);
    if (last) yield page;
    if (!last || page.length < SCAN_ROWS) return;
    after = last.id;
  }
}

export async function hasBeenCancelled(restate: RestateClient, id: string): Promise<boolean> {
  const signals = await select<{ entry: string }>(
    restate,
    `select entry_lite_json as entry from sys_journal
     where id in (${idsOf([id])}) and entry_type = 'Notification: Signal'`,
  );
  return signals.some(({ entry }) => entry.includes(CANCELLATION));
}

export async function hasBeenPaused(restate: RestateClient, id: string): Promise<boolean> {
  return (await lastPauseOf(restate, id)) !== undefined;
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
}

/** The failure on which Restate last gave up on an invocation. None if it was asked to pause. */
export async function pauseFailureOf(restate: RestateClient, id: string) {
  return (await lastPauseOf(restate, id))?.last_failure;
}

async function lastPauseOf(
  restate: RestateClient,
  id: string,
): Promise<{ last_failure?: PauseFailure } | undefined> {
  const [row] = await select<{ event_json: string }>(
    restate,
    `select event_json from sys_journal_events where id in (${idsOf([id])}) and event_type = 'Paused'
     order by appended_at desc limit 1`,
  );
  return row && JSON.parse(row.event_json);
}

/** Restate's code for a call to a service or a handler that it does not have. */
const NO_SUCH_HANDLER = 'RT0018';

/** The invocations that are stuck on such a call, each with what it calls. */
export async function unknownCallsOf(restate: RestateClient, ids: string[]) {
  const failures = await select<{ id: string; index: number; json: string }>(
    restate,
    `select id, after_journal_entry_index as index, event_json as json from sys_journal_events
     where id in (${idsOf(ids)}) and event_type = 'TransientError'
       and event_json like '%"${NO_SUCH_HANDLER}"%'`,
  );
  const invocations = await invocationRows(
    restate,
    failures.map(({ id }) => id),
  );
  const calls = new Map<string, { service: string; handler: string }>();
  for (const { id, index, json } of failures) {
    const { error_message: message }: PauseFailure = JSON.parse(json);
    const [, service, handler = ''] =
      /service handler (.*)\/(.*) was not found/s.exec(message) ?? [];
    // A journal that has grown since then has got past that call.
    const isStuck = invocations.get(id)?.journal_size === index + 1;
    if (isStuck && service) calls.set(id, { service, handler });
  }
  return calls;
}
