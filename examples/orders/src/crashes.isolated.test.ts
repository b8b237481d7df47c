import { randomUUID } from 'node:crypto';
import { DurableRunService, RequestService } from '@penstock/api';
import { eventually, Tenant, useStack } from '@penstock/test-harness';
import { Partners } from './partners';
import { setUp } from './platform';

const partners = await Partners.start(() => {});
const stack = useStack({ split: true, env: { PENSTOCK_EGRESS_ALLOW: partners.host } });
let tenant;

beforeAll(async () => {
  tenant = await Tenant.create(stack);
  const penstock = async (line, stdin) => (await tenant.command(line, { stdin })).stdout;
  await setUp({ penstock }, partners);
});
afterAll(() => partners.close());

const BOOKED = ['POST reservations', 'POST sales-orders'];
const SHIPPED = [...BOOKED, 'POST shipments'];
const UNDONE = ['DELETE reservations', 'DELETE sales-orders', ...BOOKED];
const REFUNDED = [...UNDONE, 'POST refunds'];

async function place({ totalCents = 9000, id = randomUUID() } = {}) {
  const order = {
    id,
    customer: 'C-1',
    totalCents,
    items: [{ sku: 'A', quantity: 1, unitCents: totalCents }],
  };
  const runId = await tenant.publish(
    'OrderConfirmed',
    { order },
    { subject: { type: 'order', id } },
  );
  const waits = (nodeId) =>
    tenant.until(runId, ({ steps }) => steps.some((step) => step.nodeId === nodeId));
  async function answer(action) {
    const requests = tenant.client(RequestService);
    const request = await eventually(
      async () => (await requests.listRequests({ runId })).requests[0].id,
    );
    await requests.answerRequest({ id: request, reply: { action } });
  }
  async function expectEnd(status, actions) {
    const run = await tenant.ended(runId);
    expect([run.status, partners.done.get(id).toSorted()]).toEqual([status, actions.toSorted()]);
    return run;
  }
  return { id, runId, waits, answer, expectEnd };
}

let crashes = Promise.resolve();

/** Two requests may be under way at once, so one crash follows the other. */
function crash() {
  crashes = crashes.then(() => stack.kill(['runner'])).then(() => stack.revive('runner'));
  return crashes;
}

/** Kills the runner while it waits for the answer to each of an order's requests, once for each. */
function crashAtEachRequest(id) {
  const crashed = new Set();
  partners.beforeAnswer = async (action, reference) => {
    if (reference !== id || crashed.has(action)) return;
    crashed.add(action);
    await crash();
  };
  return crashed;
}

test('an order is shipped once, through kill -9 at each of its steps', async () => {
  const id = randomUUID();
  const crashed = crashAtEachRequest(id);
  const order = await eventually(() => place({ id, totalCents: 50_000 }));
  await order.waits('paid');
  await crash();
  await eventually(async () => expect(await partners.pay(id)).toBe(202));
  await order.waits('sign-off');
  await crash();
  await order.answer('approve');
  await order.expectEnd('SUCCEEDED', SHIPPED);
  expect(crashed).toEqual(new Set(SHIPPED));
});

test('an order that is denied is undone once, through kill -9 at each undo', async () => {
  const order = await place({ totalCents: 50_000 });
  await partners.pay(order.id);
  await order.waits('sign-off');
  const crashed = crashAtEachRequest(order.id);
  await order.answer('deny');
  expect((await order.expectEnd('FAILED', REFUNDED)).errorClass).toBe('rejected');
  expect(crashed.size).toBe(3);
  const { body } = await tenant.rest(`GET /api/subjects/order/${order.id}`);
  expect(body.statusHistory.map(({ name }) => name)).toEqual([
    expect.stringContaining('Booked'),
    'Called off',
  ]);
});

test('a payment that comes before the ERP has answered, and again, ships the order once', async () => {
  const id = randomUUID();
  const delivery = randomUUID();
  partners.beforeAnswer = async (action) => {
    if (action === 'POST sales-orders') {
      for (const each of [delivery, delivery, randomUUID()]) await partners.pay(id, each);
    }
  };
  const run = await (await place({ id })).expectEnd('SUCCEEDED', SHIPPED);
  expect(run.output.payment.type).toBe('erp.payment.received');
});

test('a cancelled order is undone', async () => {
  partners.beforeAnswer = () => {};
  const order = await place();
  await order.waits('paid');
  await tenant.client(DurableRunService).cancelRun({ id: order.runId });
  expect((await order.expectEnd('CANCELLED', UNDONE)).errorClass).toBe('cancelled');
});

test('an order that is not paid in time is undone, and a late payment ships nothing', async () => {
  const { text } = await tenant.rest('GET /api/pipelines/fulfil-order');
  await tenant.rest('PATCH /api/pipelines/fulfil-order', text.replace('172800000', '200'));
  const order = await place();
  expect((await order.expectEnd('FAILED', UNDONE)).errorClass).toBe('timeout');
  expect(await partners.pay(order.id)).toBe(202);
  await order.expectEnd('FAILED', UNDONE);
});
