import { randomUUID } from 'node:crypto';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ScheduleService } from '@penstock/api';
import {
  eventually,
  exampleFiles,
  ROOT,
  startFakeServer,
  Tenant,
  useParts,
  useStack,
} from '@penstock/test-harness';

const stack = useStack();
const keep = useParts();
const schema = `invoices_${randomUUID().slice(0, 8)}`;
const sql = (text) =>
  stack.sql(text.replace(/(?<=(?:table|on|from|update) )invoices/g, `${schema}.invoices`));

let inbox = [];
/** What the accounting system has really done, by idempotency key. */
const effects = new Map();
const calls = [];
/** Is awaited after a payment has been made, before it is answered. */
let onPaid = async () => {};
let tenant;
let workers;
let addWorker;

async function answer({ url, headers, body }) {
  if (url === '/inbox') return { body: inbox };
  const { id, amount } = JSON.parse(body);
  calls.push(`${url} ${id}`);
  if (url === '/pay' && id === 'unpayable') return { status: 409, body: {} };
  if (url === '/pay' && id === 'unanswered') return { body: {} };
  const key = headers['idempotency-key'];
  if (!effects.has(key)) {
    effects.set(key, { url, id, result: url === '/check' ? Number(amount) < 1000 : randomUUID() });
  }
  if (url === '/pay') await onPaid(id);
  return { body: effects.get(key) };
}

beforeAll(async () => {
  tenant = await Tenant.create(stack);
  await tenant.client(ScheduleService).setScheduleBrake({ braked: true });
  await sql(
    `create schema ${schema}; ${readFileSync(join(ROOT, 'examples/invoices/schema.sql'), 'utf8')}`,
  );
  keep({ close: () => sql(`drop schema ${schema} cascade`) });
  const erp = keep(await startFakeServer(answer));
  const folder = stack.features(exampleFiles('invoices'));
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  const env = {
    ERP_URL: erp.url,
    INVOICES_DATABASE_URL: stack.dev.databaseUrl,
    PGOPTIONS: `-c search_path=${schema}`,
  };
  addWorker = () => stack.addWorker(tenant, folder, env).serving();
  workers = [await addWorker(), await addWorker()];
});

const ran = async (name) => tenant.ended(await tenant.start(name));
const effectsOf = (id) =>
  [...effects.values()].filter((each) => each.id === id).map(({ url }) => url);

test('each invoice is settled once by runs that overlap, through kill -9 of the worker that pays one', async () => {
  const ids = Array.from({ length: 28 }, (_, index) => `I-${index}`);
  inbox = [
    ...ids.map((id) => ({ id, amount: '10.10' })),
    { id: 'large', amount: '5000' },
    { id: 'unpayable', amount: '1' },
  ];
  await Promise.all([ran('fetch-invoices'), ran('fetch-invoices')]);

  onPaid = async (id) => {
    if (id !== 'I-13') return;
    onPaid = async () => {};
    // Restate calls one of the two, and each is killed while the other lives.
    await workers[1].kill();
    workers[1] = await addWorker();
    await workers[0].kill();
  };
  const runs = await Promise.all([1, 2, 3].map(() => ran('settle-invoices')));

  expect(runs.map(({ output }) => Object.keys(output).length)).toEqual([10, 10, 10]);
  expect(Object.assign({}, ...runs.map(({ output }) => output))).toEqual({
    ...Object.fromEntries(ids.map((id) => [id, 'filed'])),
    large: 'rejected',
    unpayable: 'approved',
  });
  expect(ids.map(effectsOf)).toEqual(ids.map(() => ['/check', '/pay', '/file']));
  expect(calls.filter((call) => call === '/pay I-13').length).toBeGreaterThan(1);
  expect(calls.filter((call) => call === '/check I-13')).toHaveLength(1);

  const [row] = await sql(`select * from invoices where id = 'I-13'`);
  const { id: runId } = runs.find(({ output }) => output['I-13']);
  expect(row).toMatchObject({
    amount: '10.10',
    checked_by: { runId },
    paid_by: { runId },
    filed_by: { runId, runKind: 'pipeline' },
  });
  expect(await sql(`select id from invoices where last_error like '%answered 409'`)).toEqual([
    { id: 'unpayable' },
  ]);
});

test('a run that has lost its lease writes nothing more, and the run that took over pays nothing twice', async () => {
  inbox = [{ id: 'slow', amount: '1' }];
  await ran('fetch-invoices');
  let release;
  onPaid = () => {
    onPaid = async () => {};
    return new Promise((resolve) => (release = resolve));
  };
  const first = await tenant.start('settle-invoices');
  await eventually(() => expect(release).toBeDefined());

  await sql(`update invoices set lease_until = now() - interval '1 second' where id = 'slow'`);
  const second = await ran('settle-invoices');
  release();

  const { steps, output } = await tenant.ended(first);
  expect([steps.map(({ nodeId }) => nodeId), output]).toEqual([
    ['claim', 'check slow', 'pay slow', 'read'],
    { slow: 'filed' },
  ]);
  expect(effectsOf('slow')).toEqual(['/check', '/pay', '/file']);
  expect(await sql(`select checked_by, paid_by from invoices where id = 'slow'`)).toMatchObject([
    { checked_by: { runId: first }, paid_by: { runId: second.id } },
  ]);
});

test('a stage that is answered without its fact is not asked again until the lease has run out', async () => {
  inbox = [{ id: 'unanswered', amount: '1' }];
  await ran('fetch-invoices');
  expect((await ran('settle-invoices')).output).toEqual({ unanswered: 'approved' });
  expect(calls.filter((call) => call === '/pay unanswered')).toHaveLength(1);
});

test('the intake and the settling each have a schedule', async () => {
  const { schedules } = await tenant.client(ScheduleService).listSchedules({});
  expect(schedules.map(({ key, cron }) => `${key} ${cron}`).toSorted()).toEqual([
    'scenario:fetch-invoices */5 * * * *',
    'scenario:settle-invoices * * * * *',
  ]);
});
