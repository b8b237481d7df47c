import { CREATE_JOBS_TABLE, Database, ForwardMigration, migrate } from '@penstock/service-kit';
import { eventually, startBackends, useParts } from '@penstock/test-harness';
import { startPgBouncer } from '@penstock/test-harness/cluster';
import { Client } from 'pg';

class CreateJobs extends ForwardMigration {
  name = 'CreateJobs1798675200000';
  sql = CREATE_JOBS_TABLE;
}

const SETTINGS = `select current_setting('search_path') as path, current_setting('jit') as jit,
  current_setting('statement_timeout') as timeout, current_setting('enable_seqscan') as scans`;
const INSERT = `insert into jobs (queue, headers, payload) values ($1, '{}', '')`;

const keep = useParts();
let backends;
beforeAll(async () => (backends = keep(await startBackends())));

// In transaction mode, everything shares one session of Postgres's.
describe.each([
  ['transaction', 1],
  ['session', 20],
])('behind PgBouncer in %s mode', (mode, size) => {
  const schemaNamed = (name, more) => ({
    name: `${mode}_${name}`,
    entities: [],
    migrations: [CreateJobs],
    ...more,
  });
  let url;
  beforeAll(
    async () =>
      ({ url } = keep(await startPgBouncer(backends.env.PENSTOCK_DATABASE_URL, { mode, size }))),
  );

  async function open(schema, env) {
    const database = keep(
      new Database(await backends.context({ PENSTOCK_DATABASE_URL: url, ...env }), schema),
    );
    await eventually(() => database.query('select 1'));
    return database;
  }

  test('replicas that start together run each migration once', async () => {
    const ran = await Promise.all([1, 2, 3, 4].map(() => migrate(url, schemaNamed('together'))));
    expect(ran.flat()).toEqual(['CreateJobs1798675200000']);
  });

  test("each service's every statement has its own settings, and leaves none behind", async () => {
    const [one, other] = [
      await open(schemaNamed('one', { avoidsTableScans: true })),
      await open(schemaNamed('other')),
    ];
    const inEveryWay = (database) => [
      database.query(SETTINGS),
      database.execute({ text: SETTINGS, values: [] }),
      database.transaction((sql) => sql.query(SETTINGS)),
      database.snapshot((sql) => sql.query(SETTINGS)),
      database.pipelined((sql) => sql.query(SETTINGS)),
    ];
    const seen = await Promise.all([one, other, one].flatMap(inEveryWay));
    const expected = (name, scans) =>
      Array.from({ length: 5 }, () => [
        { path: `${mode}_${name}`, jit: 'off', timeout: '15s', scans },
      ]);
    expect(seen).toEqual([
      ...expected('one', 'off'),
      ...expected('other', 'on'),
      ...expected('one', 'off'),
    ]);

    const stranger = new Client(url);
    await stranger.connect();
    expect((await stranger.query(SETTINGS)).rows).toMatchObject([{ jit: 'on', timeout: '0' }]);
    await stranger.end();
  });

  test('a transaction that fails leaves nothing, and a statement that fails spoils no other', async () => {
    const database = await open(schemaNamed('failing'), { PENSTOCK_DATABASE_POOL_SIZE: '2' });
    const failing = async (sql) => {
      await sql.query(INSERT, ['lost']);
      await sql.query('select 1 / 0');
    };
    const ends = await Promise.allSettled([
      database.transaction(failing),
      database.pipelined(failing),
      database.query('select 1 / 0'),
      database.query(INSERT, ['kept']),
    ]);
    expect(ends.map(({ reason }) => reason?.code)).toEqual(['22012', '22012', '22012', undefined]);
    expect(await database.query('select queue from jobs')).toEqual([{ queue: 'kept' }]);
  });
});
