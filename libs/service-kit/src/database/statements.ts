import { hash } from 'node:crypto';
import type { Writable } from 'node:stream';
import type { PoolClient, QueryResult, QueryResultRow } from 'pg';
import type { EntityManager } from 'typeorm';

/**
 * A statement that runs very often, and that each connection therefore parses and plans only once.
 * Its text must not depend on any data, and its plan must not depend on its values.
 */
export interface Statement {
  text: string;
  values: unknown[];
  /** For a statement that is sent without waiting for it. */
  onRows?: (rows: QueryResultRow[]) => void;
}

/**
 * For `id = ${anyId(1)}` in a statement. Postgres would plan `any($1)` anew each time, since it
 * expects a better plan once it sees how many ids there are.
 */
export function anyId(parameter: number): string {
  return `any((select $${parameter}::uuid[])::uuid[])`;
}

const names = new Map<string, string>();

function nameOf(text: string): string {
  let name = names.get(text);
  if (!name) names.set(text, (name = hash('sha256', text, 'base64url')));
  return name;
}

/** Runs a statement, as part of the transaction that `sql` is in, if any. */
export async function execute<Row>(sql: EntityManager, statement: Statement): Promise<Row[]> {
  const runner = sql.queryRunner ?? sql.dataSource.createQueryRunner();
  try {
    return (await send(await runner.connect(), statement)).rows;
  } finally {
    if (!sql.queryRunner) await runner.release();
  }
}

/** What is sent in one turn of the event loop leaves in one write. */
async function send(client: PoolClient, statement: Statement): Promise<QueryResult> {
  const { text, values, onRows } = statement;
  const socket: Writable = client.connection.stream;
  socket.cork();
  process.nextTick(() => socket.uncork());
  const result = await client.query({ name: nameOf(text), text, values });
  onRows?.(result.rows);
  return result;
}

const command = (text: string): Statement => ({ text, values: [] });

/** Postgres runs what it is sent in order, and turns the commit into a rollback after any failure. */
export async function runPipelined<T>(
  client: PoolClient,
  work: (last: Statement[]) => Promise<T>,
): Promise<T> {
  const last: Statement[] = [];
  const beginning = send(client, command('begin'));
  beginning.catch(() => {});
  let result: T;
  try {
    result = await work(last);
    await beginning;
  } catch (error) {
    // If this fails, the connection is lost, and the transaction with it.
    await client.query('rollback').catch(() => {});
    throw error;
  }
  const ends = await Promise.allSettled(
    [...last, command('commit')].map((each) => send(client, each)),
  );
  for (const end of ends) {
    if (end.status === 'rejected') throw end.reason;
    if (end.value.command === 'ROLLBACK') {
      throw new Error('The transaction was rolled back, since a statement in it had failed');
    }
  }
  return result;
}
