import { join } from 'node:path';
import {
  AuditService,
  DeadLetterService,
  PipelineService,
  RunService,
  ScheduleService,
} from '@penstock/api';
import { printJson } from '@penstock/json';
import { eventually, Tenant, usePeople } from '@penstock/test-harness';
import { fill, ORDER, SUBJECT } from './fill';
import { FEATURES, LENIENT_GATES } from './pipelines';

const { RELEASE_FOLDER } = process.env;
if (!RELEASE_FOLDER) throw new Error('Run these tests with: npm run test:upgrade');

const APPROVE = { action: 'approve' };
const command = join(RELEASE_FOLDER, 'dist/penstock.js');
const world = usePeople({ split: true, features: FEATURES, command });
const { stack } = world;
let tenant, office, settings, history, parked, request, unread;

beforeAll(async () => {
  world.mail.rules.needsRealName = false;
  ({ tenant, office, settings, history, parked, request, unread } = await fill(world));
  await stack.upgrade();
  world.mail.rules.needsRealName = true;
}, 300_000);

const approve = async (runId) => office.answer(await office.pending(runId), APPROVE);

test('history has every run as it was', async () => {
  for (const run of history.runs) expect(await tenant.ended(run.id)).toMatchObject(run);
  const { text } = await tenant.recorded(history.runs[0].id);
  expect(text).toContain(`"input":${printJson(ORDER)}`);
  const { entries } = await tenant
    .client(AuditService)
    .listAuditEntries({ target: history.gate.id });
  expect(entries.map(({ action }) => action)).toEqual(['pipeline.updated', 'pipeline.created']);
});

test("earlier runs are found by their error class and their subject's key", async () => {
  const search = { statuses: ['REJECTED'], subjectKeys: { code: 'E-1042' } };
  const { runs } = await tenant.client(RunService).listRuns(search);
  const rejected = history.runs.filter(({ errorClass }) => errorClass === 'rejected');
  expect(runs.map(({ id }) => id)).toEqual([rejected[0].id]);
});

test('the messages that were left unread in the stream reach history', async () => {
  expect(await tenant.ended(unread.gate.id)).toMatchObject(unread.gate);
  await tenant.until(unread.durable, ({ status, steps }) => status === 'SUCCEEDED' && steps.length);
  expect(await tenant.executions(unread.key)).toMatchObject([
    { input: ORDER, output: { ...ORDER, late: true }, steps: [{ nodeId: 'set' }] },
  ]);
});

test('a gate answers by its latest version, and keeps the earlier one', async () => {
  expect((await tenant.gate('order.pre', { total: 20 })).body).toMatchObject({
    version: 2,
    reasons: ['Too small'],
  });
  const { versions } = await tenant
    .client(PipelineService)
    .listPipelineVersions({ pipeline: history.gate.id });
  expect(versions.map(({ version }) => version)).toEqual([2, 1]);
});

test.each(LENIENT_GATES)(
  'the graph $key loads and runs, though it could not be saved again',
  async (gate) => {
    expect((await tenant.gate(`${gate.key}.pre`, gate.input)).body).toMatchObject(gate.answer);
    const { status, body } = await tenant.rest(`GET /api/pipelines/${gate.key}`);
    expect([status, body.definition]).toMatchObject([200, gate.definition]);
  },
);

test('a webhook, a secret, a connection, a variable, a schedule and a channel all work', async () => {
  const headers = { authorization: 'Bearer hook-secret' };
  const { body } = await tenant.rest(`POST ${settings.webhookPath}`, {}, headers);
  expect((await tenant.ended(await tenant.runOfEvent(body.id))).status).toBe('SUCCEEDED');
  expect(settings.erp.received).toMatchObject([
    {
      url: expect.stringMatching(/\/stock\/north$/),
      headers: { authorization: 'Bearer erp-token' },
    },
  ]);

  const { schedule } = await tenant.client(ScheduleService).getSchedule({ key: 'leap-day' });
  expect(schedule).toMatchObject({ cron: '0 3 29 2 *', enabled: true });
  await office.send({ text: 'Upgraded', surface: { kind: 'slack', channel: 'CNEWS' } });
  await eventually(() => expect(world.slack.in('CNEWS')).toMatchObject([{ text: 'Upgraded' }]));
});

test('a parked graph and its child finish without repeating a request, and then the queued run does', async () => {
  await approve(parked.child);
  expect(await tenant.ended(parked.graph)).toMatchObject({
    status: 'SUCCEEDED',
    output: { order: ORDER, fromChild: { label: 'ZX-1' } },
  });
  const { children } = await tenant.until(parked.queued, (run) => run.children.length);
  await approve(children[0].id);
  expect((await tenant.ended(parked.queued)).status).toBe('SUCCEEDED');

  const bodiesOf = ({ received }) => received.map(({ body }) => body);
  const orders = [printJson(ORDER), '{"id":2}'];
  expect(bodiesOf(parked.packer)).toEqual(orders);
  expect(bodiesOf(parked.warehouse)).toEqual(orders.flatMap((order) => [order, '"ZX-1"']));
  const { body } = await tenant.rest(`GET /api/subjects/${SUBJECT.type}/${SUBJECT.id}`);
  expect(body.statusHistory).toMatchObject([{ name: 'Paid' }, { name: 'Shipped' }]);
});

test('a parked graph keeps the branches that it had taken', async () => {
  await approve(parked.freight);
  expect(await tenant.ended(parked.freight)).toMatchObject({
    status: 'SUCCEEDED',
    output: { freight: 0, folder: 'C:\\0' },
  });
});

test("parked code finishes with its object's state and its stored values, and charges once", async () => {
  await approve(parked.code);
  expect(await tenant.ended(parked.code)).toMatchObject({
    status: 'SUCCEEDED',
    output: { actionId: 'approve', tab: [40, 5], kept: { ok: true } },
  });
  expect(parked.bank.received).toHaveLength(1);
});

test('another organization can serve the same names, and has state of its own', async () => {
  const other = await Tenant.create(stack);
  await stack.addWorker(other, stack.features(FEATURES)).serving();
  const add = async (who, amount) =>
    (await who.ended(await who.start('tab', amount, { targetKey: 'table-1' }))).output;
  expect([await add(other, 1), await add(tenant, 2)]).toEqual([[1], [40, 5, 2]]);
});

test('parked code that has passed on large numbers finishes', async () => {
  await approve(parked.ledger);
  expect(await tenant.ended(parked.ledger)).toMatchObject({
    status: 'SUCCEEDED',
    output: 'booked',
  });
});

test('a binding is under the id of its chat, and code has the default policy', async () => {
  expect(await stack.sql('select chat from notifier.bindings')).toEqual([{ chat: '-100123' }]);
  await eventually(async () => {
    const { body } = await tenant.rest('GET /api/pipelines/ledger');
    expect(body.definition.onCodeChange).toBe('pause');
  });
});

test('an open request keeps its vote, and a second vote closes it', async () => {
  expect(await request.second.answer(request.id, APPROVE)).toMatchObject({
    status: 'ANSWERED',
    votes: [{ name: 'First', note: 'Checked' }, { name: 'Second' }],
  });
});

test('a vote whose data was not recorded counts with the next, which must have its data', async () => {
  const { second, withForm } = request;
  await expect(second.answer(withForm, APPROVE)).rejects.toThrow('data.amount: This is missing.');
  const dataJson = '{"amount":100}';
  expect(await second.answer(withForm, { ...APPROVE, dataJson })).toMatchObject({
    status: 'ANSWERED',
    answer: { dataJson },
    votes: [{ name: 'First' }, { name: 'Second', dataJson }],
  });
});

test('a dead letter is replayed from its failure, and its event is still known', async () => {
  const { id, type, invoices, mailer } = history.deadLetter;
  expect(await tenant.publish(type, {}, { id: 'invoice-1042' })).toBe(id);

  const { replays } = await tenant.client(DeadLetterService).replayDeadLetters({ runIds: [id] });
  expect(await tenant.ended(replays[0].runId)).toMatchObject({ status: 'SUCCEEDED', rerunOf: id });
  expect(invoices.received).toHaveLength(1);
  const [key] = mailer.keys();
  expect(mailer.keys()).toEqual([key, key]);
});

test('nothing was logged as an error, and no event was parked', async () => {
  expect(stack.output).not.toContain('"level":"error"');
  expect(await stack.sql('select from observability.parked_events')).toEqual([]);
});
