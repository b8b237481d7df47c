import { eventually, startBackends, useParts } from '@penstock/test-harness';
import { Database, execute, ForwardMigration } from '..';

class CreateNumbers extends ForwardMigration {
  name = 'CreateNumbers1798675200000';
  sql = 'create table numbers (number int primary key)';
}

const keep = useParts();
let database;

beforeAll(async () => {
  const context = await keep(await startBackends()).context();
  const schema = { name: 'statements', entities: [], migrations: [CreateNumbers] };
  database = keep(new Database(context, schema));
  await eventually(() => database.query('select 1'));
});

beforeEach(() => database.query('delete from numbers'));

const insertion = (number) => ({ text: 'insert into numbers values ($1)', values: [number] });
const stored = async () =>
  (await database.query('select number from numbers order by 1')).map(({ number }) => number);

test('a pipelined transaction commits its last writes with the others', async () => {
  const seen = [];
  const result = await database.pipelined(async (sql, { last }) => {
    await sql.query('insert into numbers values (1)');
    await execute(sql, insertion(2));
    last.push(insertion(3));
    last.push({ text: 'table numbers', values: [], onRows: (rows) => seen.push(rows.length) });
    seen.push(await stored());
    return 'done';
  });
  expect([result, seen, await stored()]).toEqual(['done', [[], 3], [1, 2, 3]]);
});

test.each([
  ['a last write fails', (_, last) => last.push(insertion(1), insertion(2)), 'duplicate key'],
  ['its work throws', () => Promise.reject(new RangeError('No')), 'No'],
  ['its work hides a failure', (sql) => execute(sql, insertion(1)).catch(() => {}), 'failed'],
  [
    'its connection is lost',
    (sql) => execute(sql, { text: 'select pg_terminate_backend(pg_backend_pid())', values: [] }),
    'did not answer',
  ],
])('if %s, it stores nothing and says so', async (_, go, message) => {
  const failing = database.pipelined(async (sql, { last }) => {
    await execute(sql, insertion(1));
    await go(sql, last);
  });
  await expect(failing).rejects.toThrow(message);
  await database.pipelined(async (_sql, { last }) => last.push(insertion(9)));
  expect(await stored()).toEqual([9]);
});

test('a statement whose first use was in a failed transaction can be used again', async () => {
  const fresh = { text: 'insert into numbers values ($1 + 100)', values: [1] };
  const failing = database.pipelined(async (_, { last }) =>
    last.push(insertion(1), insertion(1), fresh, fresh),
  );
  await expect(failing).rejects.toThrow('duplicate key');
  await database.pipelined(async (_, { last }) => last.push(fresh));
  expect(await stored()).toEqual([101]);
});
