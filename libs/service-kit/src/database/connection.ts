import pg, { type QueryConfig, type QueryResult } from 'pg';

/** Postgres's settings by name, such as `search_path`. */
export type SessionSettings = Record<string, string | number>;

const BEGINS = /^(?:begin|start transaction)$/i;
const ENDS = /^(?:commit|rollback)$/i;

/**
 * Options for a pool whose every statement runs with some settings, whether it reaches Postgres
 * itself or a pooler such as PgBouncer. Poolers refuse settings in a connection's first message.
 */
export function withSettings(settings: SessionSettings): pg.PoolConfig {
  // oxlint-disable-next-line typescript/no-misused-promises -- the pool awaits it, whatever its type says
  return { pipeline: true, onConnect: (client) => configure(client, settings) };
}

async function configure(client: pg.ClientBase, settings: SessionSettings): Promise<void> {
  const setAll = (scope: 'session' | 'local') =>
    Object.entries(settings)
      .map(([name, value]) => `set ${scope} ${name} = ${pg.escapeLiteral(String(value))}`)
      .join('; ');

  // A pooler greets its clients with a process id of its own making, since no process is theirs.
  const { rows } = await client.query<{ pid: number }>('select pg_backend_pid() as pid');
  if (rows[0]?.pid === Reflect.get(client, 'processID')) await client.query(setAll('session'));
  else keepNothingInSession(client, `begin; ${setAll('local')}`);
}

/**
 * A pooler may give each transaction another session, which other services use too. So each
 * transaction begins with the settings, a statement outside of one gets its own, and no statement
 * is prepared. The three parts are sent together, so this adds no wait.
 */
function keepNothingInSession(client: pg.ClientBase, begin: string): void {
  const send: (query: QueryConfig) => Promise<QueryResult> = client.query.bind(client);
  let isInTransaction = false;

  async function query(given: string | QueryConfig, values?: unknown[]): Promise<QueryResult> {
    const statement =
      typeof given === 'string' ? { text: given, values } : { ...given, name: undefined };
    if (BEGINS.test(statement.text)) {
      isInTransaction = true;
      return send({ text: begin });
    }
    if (isInTransaction) {
      isInTransaction = !ENDS.test(statement.text);
      return send(statement);
    }
    const sent = [send({ text: begin }), send(statement), send({ text: 'commit' })] as const;
    // The session must be out of its transaction before the connection is used again.
    await Promise.allSettled(sent);
    return (await Promise.all(sent))[1];
  }
  Object.assign(client, { query });
}
