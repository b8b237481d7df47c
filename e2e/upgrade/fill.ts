import {
  ConnectionService,
  MessageService,
  ScheduleService,
  SecretService,
  VariableService,
} from '@penstock/api';
import { parseJson } from '@penstock/json';
import { chain, eventually, nodes, Office, Tenant } from '@penstock/test-harness';
import { freighting, invoicing, LENIENT_GATES, packing, shipping } from './pipelines';

export const ORDER = parseJson('{"id": 820982911946154508, "total": 12345678901234567.89}');
export const SUBJECT = { type: 'order', id: '1042' };

/** Has a running stack store some of everything, and leaves runs waiting in it. */
export async function fill(world) {
  const tenant = Tenant.demo(world.stack);
  const office = new Office(world, tenant);
  const settings = await storeSettings(world, office);
  const history = await storeHistory(world, tenant);
  const parked = await parkRuns(world, office);
  const request = await openRequest(office);
  const unread = await leaveUnread(world.stack, tenant);
  return { tenant, office, settings, history, parked, request, unread };
}

async function storeSettings({ partner }, office) {
  const { tenant } = office;
  const erp = partner.route();
  await office.connect();
  await tenant
    .client(SecretService)
    .setSecret({ name: 'ERP_TOKEN', value: 'erp-token', hosts: [partner.host] });
  const auth = { secret: 'ERP_TOKEN', scheme: { case: 'bearer', value: {} } };
  await tenant
    .client(ConnectionService)
    .createConnection({ connection: { name: 'erp', baseUrl: erp.url, auth } });
  await tenant.client(VariableService).setVariable({ name: 'REGION', value: 'north' });
  await tenant.save(chain(nodes.request('/stock/{{vars.REGION}}', { connection: 'erp' })), {
    key: 'stock',
    trigger: 'event.Counted',
  });
  await tenant
    .client(ScheduleService)
    .createSchedule({ schedule: { key: 'leap-day', pipeline: 'stock', cron: '0 3 29 2 *' } });
  const binding = { chat: 'tg:chat:-100123', context: 'desk' };
  await tenant.client(MessageService).setBinding({ binding });
  const hook = { key: 'erp', scheme: 'token', secret: 'hook-secret', eventType: 'Counted' };
  const { body: webhook } = await tenant.rest('POST /api/webhooks', hook);
  for (const { key, definition } of LENIENT_GATES) {
    await tenant.save(definition, { key, trigger: `${key}.pre` });
  }
  return { erp, webhookPath: new URL(webhook.url).pathname };
}

async function storeHistory({ partner }, tenant) {
  const gate = await tenant.save(chain(nodes.atLeast(10)), { trigger: 'order.pre' });
  await tenant.rest(`PATCH /api/pipelines/${gate.id}`, { definition: chain(nodes.atLeast(50)) });
  const ids = [];
  for (const input of [ORDER, { total: 20 }, { total: 60, note: 'x'.repeat(300_000) }]) {
    const subject = { ...SUBJECT, keys: { code: 'E-1042' } };
    ids.push((await tenant.gate('order.pre', input, { subject })).body.id);
  }
  ids.push((await tenant.runDurably(chain(nodes.status('Paid')), ORDER, { subject: SUBJECT })).id);

  const invoices = partner.route();
  const mailer = partner.route((_, call) => ({ status: call === 1 ? 422 : 200 }));
  const { type } = await tenant.listen(invoicing(invoices.url, mailer.url));
  const deadLetter = await tenant.publish(type, { order: ORDER }, { id: 'invoice-1042' });
  const runs = await Promise.all([...ids, deadLetter].map((id) => tenant.ended(id)));
  return { gate, runs, deadLetter: { id: deadLetter, type, invoices, mailer } };
}

async function parkRuns({ partner, stack }, office) {
  const { tenant } = office;
  const [warehouse, packer, bank] = [partner.route(), partner.route(), partner.route()];
  await tenant.save(packing(packer.url), { key: 'pack' });
  await tenant.save(shipping(warehouse.url), { key: 'ship', concurrency: { limit: 1 } });
  await tenant.save(freighting, { key: 'freight' });
  const graph = await tenant.start('ship', { order: ORDER }, { subject: SUBJECT });
  const [{ id: child }] = (await tenant.until(graph, ({ children }) => children.length)).children;
  const ids = {
    child,
    freight: await tenant.start('freight', { freight: 0, at: '18:30' }),
    code: await tenant.start('checkout', { amount: 40, url: bank.url }),
    ledger: await tenant.start('ledger', ORDER),
  };
  for (const id of Object.values(ids)) await office.pending(id);
  const queued = await tenant.start('ship', { order: { id: 2 } });

  const query = `select status from sys_invocation_status where status <> 'completed'`;
  await eventually(async () => {
    const { rows } = JSON.parse(await stack.restate('POST', '/query', { query }));
    expect(rows.map(({ status }) => status)).toEqual(Array(5).fill('suspended'));
  });
  return { ...ids, graph, queued, warehouse, packer, bank };
}

/** Two requests, one of them with a form, that each have one of the two votes that they need. */
async function openRequest(office) {
  const [first, second] = [await office.hire('First'), await office.hire('Second')];
  const both = { assignees: [first.email, second.email], quorum: 2 };
  const id = await office.open(both);
  await first.answer(id, { action: 'approve', note: 'Checked' });
  const withForm = await office.open({ ...both, schemaJson: '{"required":["amount"]}' });
  await first.answer(withForm, { action: 'approve', dataJson: '{"amount":100}' });
  await office.drained();
  return { id, withForm, second };
}

/** With observability gone, the records of these runs stay in the stream. */
async function leaveUnread(stack, tenant) {
  await stack.kill(['observability']);
  const gate = (await tenant.gate('order.pre', ORDER)).body;
  const { key } = await tenant.save(chain(nodes.set('late', true)));
  const durable = await tenant.start(key, ORDER);
  await eventually(async () => {
    const text = 'select status from executor.runs where id = $1';
    expect(await stack.sql(text, [durable])).toEqual([{ status: 'SUCCEEDED' }]);
    expect(await stack.sql('select from executor.jobs where queue = $1', ['outbox'])).toEqual([]);
  });
  const stored = await stack.sql('select from observability.runs where id = any($1)', [
    [gate.id, durable],
  ]);
  expect(stored).toEqual([]);
  return { gate, durable, key };
}
