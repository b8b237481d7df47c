import { eventually, startBackends, useParts } from '@penstock/test-harness';
import { CREATE_JOBS_TABLE, Database, ForwardMigration, migrate } from '..';
import { Queue } from './queue';

class CreateJobs extends ForwardMigration {
  name = 'CreateJobs1798675200000';
  sql = CREATE_JOBS_TABLE;
}

const keep = useParts();
const schemaNamed = (name) => ({ name, entities: [], migrations: [CreateJobs] });
let backends;
let database;

beforeAll(async () => {
  backends = keep(await startBackends());
  database = keep(new Database(await backends.context(), schemaNamed('queues')));
  await eventually(() => database.query('select 1'));
});

const add = (queue, text) =>
  database.use((sql) => queue.add(sql, [{ headers: {}, payload: Buffer.from(text) }]));
const makeAllDue = () => database.query('update jobs set due_at = now()');

test('replicas that start together run each migration once', async () => {
  const url = backends.env.PENSTOCK_DATABASE_URL;
  const ran = await Promise.all([1, 2, 3, 4].map(() => migrate(url, schemaNamed('together'))));
  expect(ran.flat()).toEqual(['CreateJobs1798675200000']);
});

test('a connection that falls silent is dropped, and never reused inside its transaction', async () => {
  const lonely = keep(new Database(await backends.context(), schemaNamed('silent')));
  const [{ pid }] = await eventually(() => lonely.query('select pg_backend_pid() as pid'));
  process.kill(pid, 'SIGSTOP');
  const stalled = lonely
    .transaction((sql) => sql.query('select 1'))
    .finally(() => process.kill(pid, 'SIGCONT'));
  await expect(stalled).rejects.toBeDefined();
  expect(await lonely.query('select pg_backend_pid() as pid')).not.toEqual([{ pid }]);
});

test.each([
  ['its next query', (sql) => sql.query('select 1')],
  ['its next built query', (sql) => sql.createQueryBuilder().from('jobs', 'job').getRawMany()],
  ['its commit', async () => {}],
])('a transaction that loses its connection before %s is UNAVAILABLE', async (_, next) => {
  const lost = database.transaction(async (sql) => {
    const [{ pid }] = await sql.query('select pg_backend_pid() as pid');
    await database.query('select pg_terminate_backend($1)', [pid]);
    await eventually(() => expect(sql.queryRunner.isReleased).toBe(true));
    await next(sql);
  });
  await expect(lost).rejects.toThrow('The database did not answer.');
});

test('the pool is no larger than its setting', async () => {
  const context = await backends.context({ PENSTOCK_DATABASE_POOL_SIZE: '2' });
  const small = keep(new Database(context, schemaNamed('small')));
  await eventually(() => small.query('select 1'));
  const asking = Array.from({ length: 8 }, () =>
    small.query('select pg_backend_pid() as pid, pg_sleep(0.05)'),
  );
  expect(new Set((await Promise.all(asking)).map(([{ pid }]) => pid)).size).toBe(2);
});

test('a job that fails stays, and the others of its batch are done', async () => {
  const queue = new Queue(database, 'mixed');
  for (const text of ['good', 'bad', 'fine']) await add(queue, text);
  const refuseBad = async ({ payload }) => {
    if (payload.toString() === 'bad') throw new Error('No');
  };
  await expect(queue.work(refuseBad)).rejects.toThrow('No');
  expect(await queue.size()).toBe(1);

  await makeAllDue();
  expect(await queue.work(async () => {})).toBe(1);
  expect(await queue.size()).toBe(0);
});

test('a leased job goes to no other worker until its lease has run out', async () => {
  const queue = new Queue(database, 'leased');
  await add(queue, 'job');
  await new Promise((taken) => void queue.work(() => new Promise(taken)));
  expect(await queue.work(async () => {})).toBe(0);

  await makeAllDue();
  expect(await queue.work(async () => {})).toBe(1);
});
