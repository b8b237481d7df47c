import { Socket } from 'node:net';
import { unavailable } from '@penstock/api';
import pg from 'pg';
import {
  DataSource,
  MigrationExecutor,
  type EntityManager,
  type EntitySchema,
  type MigrationInterface,
} from 'typeorm';
import { readConfig, setting } from '../config/config';
import { repeat, type Loop } from '../lifecycle/repeat';
import type { ServiceContext } from '../server/service';
import { withSettings, type SessionSettings } from './connection';
import { classify } from './faults';
import { execute, runPipelined, type Pipeline, type Statement } from './statements';

export const databaseSettings = {
  PENSTOCK_DATABASE_URL: setting.url('postgres', 'postgresql'),
  PENSTOCK_DATABASE_POOL_SIZE: setting.integer(2, 1000),
};

/** A service's own part of Postgres. No other service reads it. */
export interface Schema {
  name: string;
  entities: EntitySchema[];
  migrations: (new () => MigrationInterface)[];
  /**
   * Its tables are read through their indexes, however small. A `Statement` would otherwise keep a
   * plan that reads a whole table, which was right before that table grew.
   */
  avoidsTableScans?: boolean;
}

const CONNECT_TIMEOUT_MS = 5000;
const STATEMENT_TIMEOUT_MS = 15_000;
/**
 * Shorter than the silence that ends a connection, so that an unused one is closed in good order.
 */
const IDLE_TIMEOUT_MS = 10_000;

/**
 * A server that has frozen cannot enforce its statement timeout. The driver's `query_timeout` would
 * give up on the query and keep the connection, perhaps inside a transaction. This ends it.
 */
function impatientSocket(): Socket {
  const socket = new Socket();
  return socket.setTimeout(STATEMENT_TIMEOUT_MS + 1000, () =>
    socket.destroy(new Error('Connection timeout')),
  );
}

function dataSource(
  url: string,
  schema: Schema,
  { settings, ...poolOptions }: pg.PoolConfig & { settings?: SessionSettings } = {},
): DataSource {
  const configured = withSettings({ search_path: schema.name, jit: 'off', ...settings });
  return new DataSource({
    type: 'postgres',
    driver: pg,
    url,
    schema: schema.name,
    entities: schema.entities,
    migrations: schema.migrations,
    applicationName: `penstock-${schema.name}`,
    installExtensions: false,
    connectTimeoutMS: CONNECT_TIMEOUT_MS,
    // The next query reports an outage; an idle connection's loss needs no word.
    poolErrorHandler: () => {},
    extra: { ...configured, keepAlive: true, ...poolOptions },
  });
}

/** Brings a schema up to date, and names the migrations that ran. Replicas take turns. */
export async function migrate(url: string, schema: Schema): Promise<string[]> {
  const source = await dataSource(url, schema).initialize();
  try {
    const ran = [];
    for (let name; (name = await source.transaction((sql) => runNextMigration(sql, schema)));) {
      ran.push(name);
    }
    return ran;
  } finally {
    await source.destroy();
  }
}

/** The lock ends with the transaction, and so needs no session that outlasts it. */
async function runNextMigration(sql: EntityManager, { name }: Schema) {
  await sql.query('select pg_advisory_xact_lock(hashtext($1))', [`penstock.${name}`]);
  // "if not exists" would still need the right to create one.
  if (!(await sql.queryRunner?.hasSchema(name))) await sql.queryRunner?.createSchema(name);
  const executor = new MigrationExecutor(sql.dataSource, sql.queryRunner);
  const [next] = await executor.getPendingMigrations();
  return next && (await executor.executeMigration(next)).name;
}

/** A service's connection pool. While Postgres is away, or not yet migrated, it is UNAVAILABLE. */
export class Database {
  private readonly source: DataSource;
  private readonly opening: Loop;
  private open = false;

  constructor({ env, log }: Pick<ServiceContext, 'env' | 'log'>, schema: Schema) {
    const config = readConfig(env, databaseSettings);
    const url = config.PENSTOCK_DATABASE_URL;
    this.source = dataSource(url, schema, {
      max: config.PENSTOCK_DATABASE_POOL_SIZE,
      idleTimeoutMillis: IDLE_TIMEOUT_MS,
      stream: impatientSocket,
      settings: {
        statement_timeout: STATEMENT_TIMEOUT_MS,
        // So that a replica that has frozen does not keep its locks.
        idle_in_transaction_session_timeout: STATEMENT_TIMEOUT_MS,
        ...(schema.avoidsTableScans && { enable_seqscan: 'off' }),
      },
    });
    this.opening = repeat({ task: 'open the database', log, pauseMs: 250 }, async () => {
      await migrate(url, schema);
      await this.source.initialize();
      this.open = true;
      return 'never';
    });
  }

  /** False until the schema has been migrated. */
  get isOpen(): boolean {
    return this.open;
  }

  async use<T>(work: (sql: EntityManager) => Promise<T>): Promise<T> {
    if (!this.open) throw unavailable('The database is not open yet.');
    try {
      return await work(this.source.manager);
    } catch (error) {
      throw classify(error);
    }
  }

  transaction<T>(work: (sql: EntityManager) => Promise<T>): Promise<T> {
    return this.use((sql) => sql.transaction(work));
  }

  /**
   * A transaction with two fewer waits for Postgres, and more where `work` leaves statements to the
   * `pipeline`. It begins with its first statement, and its last writes are sent with its commit.
   * TypeORM does not know of it, so `work` must use SQL and no entities.
   */
  pipelined<T>(work: (sql: EntityManager, pipeline: Pipeline) => Promise<T>): Promise<T> {
    return this.use(async () => {
      const runner = this.source.createQueryRunner();
      try {
        return await runPipelined(await runner.connect(), (pipeline) =>
          work(runner.manager, pipeline),
        );
      } finally {
        await runner.release();
      }
    });
  }

  execute<Row>(statement: Statement): Promise<Row[]> {
    return this.use((sql) => execute<Row>(sql, statement));
  }

  /** Reads with several queries that all see the same moment. */
  snapshot<T>(work: (sql: EntityManager) => Promise<T>): Promise<T> {
    return this.use((sql) => sql.transaction('REPEATABLE READ', work));
  }

  query<Row>(text: string, values: unknown[] = []): Promise<Row[]> {
    return this.use((sql) => sql.query(text, values));
  }

  answers(): Promise<boolean> {
    return this.query('select 1').then(
      () => true,
      () => false,
    );
  }

  async close(): Promise<void> {
    await this.opening.close();
    this.open = false;
    if (this.source.isInitialized) await this.source.destroy();
  }
}
