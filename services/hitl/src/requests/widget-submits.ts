import { failedPrecondition } from '@penstock/api';
import { printJson, type Json } from '@penstock/json';
import type { RelayedSignal } from '@penstock/restate';
import type { EntityManager } from 'typeorm';

const MOST_SUBMITS = 10_000;
const BATCH_SUBMITS = 100;
/** A batch ends with the submit that takes it past this size. */
const BATCH_BYTES = 1024 * 1024;

/** A step of a run, as it is signalled. */
interface Step {
  invocationId: string;
  signal: string;
}

/**
 * Adds to a locked widget's submits, so they commit in the order of their numbers. Gives its
 * number, unless the key has been seen.
 */
export async function addSubmit(
  sql: EntityManager,
  requestId: string,
  key: string | undefined,
  submit: { data: Json; by: string; name: string; at: string },
): Promise<number | undefined> {
  const [last]: { seq: number }[] = await sql.query(
    'select seq from widget_submits where request_id = $1 order by seq desc limit 1',
    [requestId],
  );
  const seq = (last?.seq ?? 0) + 1;
  if (seq > MOST_SUBMITS) throw failedPrecondition(`A widget takes up to ${MOST_SUBMITS} submits.`);
  const added: unknown[] = await sql.query(
    'insert into widget_submits values ($1, $2, $3, $4) on conflict do nothing returning 1',
    [requestId, seq, key, printJson({ seq, ...submit })],
  );
  return added.length > 0 ? seq : undefined;
}

export async function submitsAfter(sql: EntityManager, requestId: string, after: number) {
  const rows: { seq: number; submit: string }[] = await sql.query(
    `select seq, submit from (
       select *, sum(octet_length(submit)) over (order by seq) - octet_length(submit) as bytes_before
       from widget_submits where request_id = $1 and seq > $2 order by seq limit ${BATCH_SUBMITS}
     ) as next where bytes_before < ${BATCH_BYTES} order by seq`,
    [requestId, after],
  );
  const submitsJson = `[${rows.map(({ submit }) => submit).join()}]`;
  return { submitsJson, lastSeq: rows.at(-1)?.seq ?? after };
}

const OF_STEP = 'from widget_watches where invocation_id = $1 and signal = $2';

/** Replaces what a step waits for. Without a widget, it no longer waits. */
export async function setWatch(sql: EntityManager, step: Step, requestId: string | undefined) {
  const name = [step.invocationId, step.signal];
  await sql.query(`delete ${OF_STEP}`, name);
  if (!requestId) return;
  await sql.query('insert into widget_watches values ($1, $2, $3)', [...name, requestId]);
}

export async function hasWatch(sql: EntityManager, { invocationId, signal }: Step) {
  const found: unknown[] = await sql.query(`select ${OF_STEP}`, [invocationId, signal]);
  return found.length > 0;
}

/** Ends a widget's watches, and gives the signals that they wait for. */
export function takeWatches(sql: EntityManager, requestId: string): Promise<RelayedSignal[]> {
  return sql.query(
    `with taken as (delete from widget_watches where request_id = $1 returning *)
     select invocation_id as "invocationId", signal as name from taken`,
    [requestId],
  );
}
