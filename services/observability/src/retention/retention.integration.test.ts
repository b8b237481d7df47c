import { Database, firstIdAt, migrate, rangeRemover } from '@penstock/service-kit';
import { eventually, startBackends, useParts } from '@penstock/test-harness';
import { v7 as uuid } from 'uuid';
import { createPartitions, DAY_MS } from '../runs/partitions';
import { schema } from '../schema/schema';
import { sweep } from './retention';

const keep = useParts();
const NOON = Date.parse('2027-03-01T12:00:00Z');
const [ACME, OTHER] = [uuid(), uuid()];
const MANY = 5000;
const TABLES = ['runs', 'step_outputs', 'run_parts'];
const { signal } = new AbortController();

let context;
let database;

async function connect(withSchema) {
  const opened = keep(new Database(context, withSchema));
  await eventually(() => opened.query('select 1'));
  return opened;
}

beforeAll(async () => {
  context = await keep(await startBackends()).context();
  database = await connect(schema);
});

beforeEach(() => database.query(`truncate ${TABLES.join()}, deleted_pipelines`));

/** Stores runs a millisecond apart, each with a part and a large output. */
async function store(at, count, { organizationId = ACME, settledAt = null, into = database } = {}) {
  const ids = Array.from({ length: count }, (_, index) => uuid({ msecs: at + index }));
  if (into === database) await into.transaction((sql) => createPartitions(sql, ids));
  await into.query(
    `with given as (select unnest($1::uuid[]) as id, $2::uuid as owner),
     outputs as (insert into step_outputs select id, 0, owner, owner, '1' from given),
     parts as (insert into run_parts select owner, id, id, owner, null, '{}' from given)
     insert into runs (id, organization_id, pipeline_id, kind, status, document, settled_at)
     select id, owner, owner, 'DURABLE', 'FAILED', '{}', $3 from given`,
    [ids, organizationId, settledAt],
  );
  await into.query(`analyze ${TABLES.join()}`);
  return ids;
}

/** The runs that each table has rows of. */
async function remaining(from = database) {
  const idsIn = async (table) => {
    const key = table === 'runs' ? 'id' : 'run_id';
    return (await from.query(`select ${key} as id from ${table} order by 1`)).map(({ id }) => id);
  };
  return Promise.all(TABLES.map(idsIn));
}

/**
 * Counts the rows and index entries of history that some work reads and deletes. Postgres counts
 * exactly only within a transaction, so the work's own transactions become parts of one.
 */
function measure(work) {
  return database.transaction(async (sql) => {
    const [{ relations }] = await sql.query(
      `select array_agg(oid)::text as relations from pg_class
       where relname ~ '^(runs|step_outputs|run_parts)_' and relkind in ('r', 'i')`,
    );
    const counters = async () => {
      const [row] = await sql.query(
        `select sum(pg_stat_get_xact_tuples_returned(oid))::int as read,
                sum(pg_stat_get_xact_tuples_deleted(oid))::int as deleted
         from unnest($1::oid[]) as oid`,
        [relations],
      );
      return row;
    };
    const before = await counters();
    await work({
      use: (part) => part(sql),
      query: (text, values) => sql.query(text, values),
      transaction: (part) =>
        part(sql).finally(() =>
          sql.query('reset enable_seqscan; reset enable_sort; reset enable_incremental_sort'),
        ),
    });
    const after = await counters();
    return { read: after.read - before.read, deleted: after.deleted - before.deleted };
  });
}

const sweepAt = (now, runDays = { [ACME]: 30 }) =>
  measure((joined) => sweep(joined, { now, runDays, auditDays: 365 }, signal));

test('a day is dropped whole, and none of its rows is read or deleted before that', async () => {
  const ids = await store(NOON - 30.25 * DAY_MS, MANY);
  expect(await sweepAt(NOON)).toEqual({ read: 0, deleted: 0 });
  expect(await remaining()).toEqual([ids, ids, ids]);

  expect(await sweepAt(NOON + DAY_MS / 2)).toEqual({ read: 0, deleted: 0 });
  expect(await remaining()).toEqual([[], [], []]);
});

test('an open dead letter outlives its day, and does not keep the day from being dropped', async () => {
  const day = NOON - 40 * DAY_MS;
  await store(day, MANY, { settledAt: new Date(day) });
  const open = await store(day + MANY, 1, { settledAt: 'infinity' });
  for (const now of [NOON, NOON + DAY_MS]) {
    const { read, deleted } = await sweepAt(now);
    expect([deleted, await remaining()]).toEqual([0, [open, open, open]]);
    expect(read).toBeLessThan(50);
  }

  await database.query('update runs set settled_at = $1', [new Date(NOON)]);
  await sweepAt(NOON + 31 * DAY_MS);
  expect(await remaining()).toEqual([[], [], []]);
});

test("a shorter retention and a pipeline's deletion read no other organization's runs", async () => {
  const day = NOON - 10 * DAY_MS;
  const others = await store(day, MANY, { organizationId: OTHER });
  await store(day + MANY, MANY);
  const days = { [ACME]: 7, [OTHER]: 30 };
  expect((await sweepAt(NOON, days)).deleted).toBe(3 * MANY);
  expect(await remaining()).toEqual([others, others, others]);

  // The statistics still say that half of the day is Acme's. Its vacuum updates none.
  await database.query(`vacuum ${TABLES.join()}`);
  await database.query('insert into deleted_pipelines values ($1, $2)', [ACME, new Date(NOON)]);
  expect((await sweepAt(NOON, days)).read).toBeLessThan(50);
});

test('a range is walked once, however many of its rows stay', async () => {
  const open = await store(NOON, MANY, { settledAt: 'infinity' });
  await store(NOON + MANY, 3 * MANY);
  const range = { table: 'runs', organizationId: ACME, key: 'id' };
  const { read } = await measure((joined) =>
    rangeRemover(joined, signal)(range, 'settled_at is null'),
  );
  expect((await remaining())[0]).toEqual(open);
  // Each row is found once, and then looked up once.
  expect(read).toBeLessThan(2.1 * 4 * MANY);
});

test('history from release 0.1.0 stays whole, and is removed when its time is over', async () => {
  const released = { ...schema, name: 'released', migrations: schema.migrations.slice(0, 2) };
  const into = await connect(released);
  const [first, end] = [-0.5, 0.5].map((days) => firstIdAt(NOON + days * DAY_MS));
  await into.query(
    `create table runs_2027_03_01 partition of runs for values from ('${first}') to ('${end}')`,
  );
  const old = await store(NOON, 3, { into });
  await migrate(context.env.PENSTOCK_DATABASE_URL, { ...schema, name: released.name });
  expect(await remaining(into)).toEqual([old, old, old]);

  const later = [];
  for (const at of [NOON + DAY_MS, NOON + 400 * DAY_MS]) {
    await into.transaction((sql) => createPartitions(sql, [uuid({ msecs: at })]));
    later.push(...(await store(at, 1, { into })));
  }
  const rules = { now: NOON + 31 * DAY_MS, runDays: { [ACME]: 30 }, auditDays: 365 };
  await sweep(into, rules, signal);
  expect(await remaining(into)).toEqual([later, later, later]);
});
