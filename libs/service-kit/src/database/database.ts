import { Socket } from 'node:net';
import { unavailable } from '@penstock/api';
import pg from 'pg';
import {
  DataSource,
  type EntityManager,
  type EntitySchema,
  type MigrationInterface,
} from 'typeorm';
import { readConfig, setting } from '../config/config';
import { repeat, type Loop } from '../lifecycle/repeat';
import type { ServiceContext } from '../server/service';
import { classify } from './faults';
import { execute, runPipelined, type Pipeline, type Statement } from './statements';

export const databaseSettings = {
  PENSTOCK_DATABASE_URL: setting.url('postgres', 'postgresql'),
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

const optionsOf = ({ name }: Schema) => `-c search_path=${name} -c jit=off`;

function dataSource(url: string, schema: Schema, poolOptions: pg.PoolConfig = {}): DataSource {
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
    extra: { options: optionsOf(schema), keepAlive: true, ...poolOptions },
  });
}

/** Brings a schema up to date, and names the migrations that ran. Replicas take turns. */
export async function migrate(url: string, schema: Schema): Promise<string[]> {
  const source = await dataSource(url, schema).initialize();
  try {
    // The lock is held by this connection, and ends with it.
    const holder = source.createQueryRunner();
    await holder.query('select pg_advisory_lock(hashtext($1))', [`penstock.${schema.name}`]);
    if (!(await holder.hasSchema(schema.name))) await holder.createSchema(schema.name);
    const ran = await source.runMigrations({ transaction: 'each' });
    return ran.map(({ name }) => name);
  } finally {
    await source.destroy();
  }
}

/** A service's connection pool. While Postgres is away, or not yet migrated, it is UNAVAILABLE. */
export class Database {
  private readonly source: DataSource;
  private readonly opening: Loop;
  private open = false;

  constructor({ env, log }: Pick<ServiceContext, 'env' | 'log'>, schema: Schema) {
    const url = readConfig(env, databaseSettings).PENSTOCK_DATABASE_URL;
    this.source = dataSource(url, schema, {
      pipeline: true,
      ...(schema.avoidsTableScans && { options: `${optionsOf(schema)} -c enable_seqscan=off` }),
      statement_timeout: STATEMENT_TIMEOUT_MS,
      idleTimeoutMillis: IDLE_TIMEOUT_MS,
      stream: impatientSocket,
      // So that a replica that has frozen does not keep its locks.
      idle_in_transaction_session_timeout: STATEMENT_TIMEOUT_MS,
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
