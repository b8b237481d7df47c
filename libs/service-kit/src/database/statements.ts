import { hash } from 'node:crypto';
import type { Writable } from 'node:stream';
import type { PoolClient, QueryResult } from 'pg';
import type { EntityManager } from 'typeorm';

/**
 * A statement that runs very often, and that each connection therefore parses and plans only once.
 * Its text must not depend on any data, and its plan must not depend on its values.
 */
export interface Statement {
  text: string;
  values: unknown[];
  /** Gets the rows of a statement that is sent without waiting for it. */
  // oxlint-disable-next-line typescript/no-explicit-any -- whoever wrote the text knows its rows
  onRows?: (rows: any[]) => void;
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

/** The ways to run a statement in a transaction without waiting for it. If it fails, so does the transaction. */
export interface Pipeline {
  /** Sends it now, ahead of whatever follows. */
  send: (statement: Statement) => void;
  /** These are sent together with the commit. */
  last: Statement[];
}

/** Postgres runs what it is sent in order, and turns the commit into a rollback after any failure. */
export async function runPipelined<T>(
  client: PoolClient,
  work: (pipeline: Pipeline) => Promise<T>,
): Promise<T> {
  const sent: Promise<QueryResult>[] = [];
  const pipeline: Pipeline = {
    last: [],
    send(statement) {
      const sending = send(client, statement);
      sending.catch(() => {});
      sent.push(sending);
    },
  };
  // The first failure is the cause. Those after it say only that the transaction is aborted.
  const settle = async () => {
    const ends = await Promise.allSettled(sent);
    return ends.map((end) => {
      if (end.status === 'rejected') throw end.reason;
      return end.value;
    });
  };

  pipeline.send(command('begin'));
  let result: T;
  try {
    result = await work(pipeline);
  } catch (error) {
    // If this fails, the connection is lost, and the transaction with it.
    await client.query('rollback').catch(() => {});
    await settle();
    throw error;
  }
  for (const statement of [...pipeline.last, command('commit')]) pipeline.send(statement);
  if ((await settle()).at(-1)?.command === 'ROLLBACK') {
    throw new Error('The transaction was rolled back, since a statement in it had failed');
  }
  return result;
}
