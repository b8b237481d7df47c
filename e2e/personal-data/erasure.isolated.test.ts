import { Code } from '@connectrpc/connect';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { AuditService, DeadLetterService, DurableRunService, SubjectService } from '@penstock/api';
import {
  chain,
  eventually,
  nodes,
  Office,
  scenario,
  Tenant,
  usePeople,
} from '@penstock/test-harness';
import { tablesWith } from './search';

const world = usePeople({ split: true, env: { PENSTOCK_STREAM_RETENTION: '5s' } });
const { stack } = world;
const ask = { id: 'ask', type: 'approval', config: { title: 'Release for {{name}}?' } };
const refuse = { id: 'refuse', type: 'fail', config: { message: 'Not for {{name}}' } };

let office;
let tenant;
let graphs;

beforeAll(async () => {
  office = await (await Office.create(world)).connect();
  ({ tenant } = office);
  await office.channels.setStatusSurface({
    status: { surface: { kind: 'telegram', chatId: Office.newId() }, level: 'all' },
  });
  const code = scenario(
    'greet',
    `run: async (ctx, { name }) => {
    await sdk.notify(ctx, { parseMode: 'plain', text: 'Hello ' + name });
    return name;
  }`,
  );
  await stack.addWorker(tenant, stack.features(code)).serving();
  graphs = {
    gate: await tenant.save(chain(nodes.set('seen', true)), { index: { name: 'name' } }),
    flow: await tenant.listen(chain(ask, nodes.child('greet'), nodes.status('Sent to {{name}}'))),
    failing: await tenant.listen(chain(refuse), { index: { name: 'name' } }),
    audit: await tenant.save(chain(nodes.set('seen', true)), { trigger: 'pipeline:run.failed' }),
  };
});

const subjectOf = (customer, id) => ({
  type: 'order',
  id: `${customer}-${id}`,
  keys: { customer },
});
const erase = (id, more = {}) =>
  tenant.client(SubjectService).eraseSubject({ type: 'customer', id, ...more });
const gateFor = async (subject, input) =>
  (await tenant.gate(graphs.gate.trigger, input, { subject })).body.id;

/** Gives a customer a history in every service, and gives the ids of their runs. */
async function historyOf(customer) {
  const input = { name: `Name of ${customer}` };
  const [own, order, quote] = [
    { type: 'customer', id: customer },
    subjectOf(customer, 1),
    subjectOf(customer, 2),
  ];
  const flow = await tenant.publish(graphs.flow.type, input, {
    subject: order,
    id: crypto.randomUUID(),
    correlationId: customer,
  });
  await office.answer(await office.pending(flow), { action: 'approve', note: input.name });
  await tenant.rest('POST /api/events', { type: 'Unheard', payload: input, subject: own });
  const ids = [
    flow,
    await tenant.publish(graphs.failing.type, input, {
      subject: { type: order.type, id: order.id },
    }),
    await gateFor(own, input),
    // Only a gate has ever said whose this quote is.
    await gateFor(quote, { ...input, large: input.name.repeat(10_000) }),
    await gateFor({ type: quote.type, id: quote.id }, input),
  ];
  expect((await tenant.ended(flow)).reasons).toEqual([]);
  for (const id of ids) await tenant.ended(id);
  await eventually(async () =>
    expect(JSON.stringify(await tenant.executions(graphs.audit.key))).toContain(input.name),
  );
  await office.drained();
  return ids;
}

const textsOf = (ids) => Promise.all(ids.map(async (id) => (await tenant.recorded(id)).text));

test('an erasure leaves nothing of one customer, and all of another', async () => {
  const [gone, kept] = [await historyOf('c1-erased'), await historyOf('c1-erased0')];
  const stranger = await Tenant.create(stack);
  const { trigger } = await stranger.save(chain(nodes.set('seen', true)));
  const theirs = (
    await stranger.gate(trigger, { mine: 1 }, { subject: { type: 'customer', id: 'c1-other' } })
  ).body.id;
  // A payload that mentions the customer does not make a run theirs.
  kept.push(await gateFor(subjectOf('c3', 1), { customer: 'c1-other' }));
  const before = await textsOf(kept);
  await erase('c1-other');
  expect((await stranger.recorded(theirs)).body.input).toEqual({ mine: 1 });

  expect((await tenant.command('subject erase customer:c1-erased')).stderr).toContain('--yes');
  const { stdout } = await tenant.command('subject erase customer:c1-erased --yes --json');
  const { removed, expiresAt, id } = JSON.parse(stdout);
  expect(removed).toMatchObject({ subjects: 3, runs: 7, statusEntries: 1, requests: 1 });
  expect(Date.parse(expiresAt.restate) - Date.now()).toBeLessThanOrEqual(86_400_000);

  expect(await textsOf(kept)).toEqual(before);
  for (const runId of gone) {
    expect(await tenant.ended(runId)).toMatchObject({
      input: null,
      output: null,
      steps: [],
      reasons: [],
      subject: null,
      finishedAt: expect.any(String),
    });
  }
  expect((await tenant.ended(gone[0])).timeline.at(-1).status).toBe('SUCCEEDED');
  expect((await tenant.client(DeadLetterService).listDeadLetters({})).runs).toHaveLength(1);
  await expect(tenant.client(DurableRunService).resetRun({ id: gone[0] })).rejects.toThrow(
    'has been erased',
  );
  expect(
    (await tenant.rest('GET /api/subjects/order/c1-erased0-1')).body.statusHistory,
  ).toHaveLength(1);
  await eventually(async () => {
    const { entries } = await tenant.client(AuditService).listAuditEntries({});
    expect(entries).toContainEqual(
      expect.objectContaining({ action: 'subject.erased', target: id }),
    );
  });

  expect((await erase('c1-erased')).removed).toMatchObject({ runs: 0, events: 0 });
  await erase('c1-erased0');
  expect(tablesWith(stack, 'c1-erased')).toEqual([]);
});

test("it needs an owner's key, and is refused while a run is live unless it may kill", async () => {
  const [id, subject] = [crypto.randomUUID(), subjectOf('c4-erased', 1)];
  const run = await tenant.publish(graphs.flow.type, { name: 'c4-erased' }, { subject, id });
  await office.pending(run);
  const editor = (await tenant.withKey({ role: 'editor' })).client(SubjectService);
  await expect(editor.eraseSubject({ type: 'customer', id: 'c4-erased' })).rejects.toMatchObject({
    code: Code.PermissionDenied,
  });
  await expect(erase('c4-erased')).rejects.toThrow(`${run} is still live`);
  expect((await tenant.recorded(run)).body.input).toEqual({ name: 'c4-erased' });

  await erase('c4-erased', { kill: true });
  expect(await tenant.ended(run)).toMatchObject({ status: 'KILLED', input: null, steps: [] });
  expect(await tenant.publish(graphs.flow.type, {}, { id })).toBe(run);
  await eventually(() => expect(tablesWith(stack, 'c4-erased')).toEqual([]));
});

test('a record that was on its way is erased as it arrives, and a later one is kept', async () => {
  await stack.kill(['nats']);
  const subject = subjectOf('c5-erased', 1);
  const late = await gateFor(subject, { name: 'c5-erased' });
  await erase('c5-erased');
  await stack.revive('nats');
  expect((await tenant.recorded(late)).body).toMatchObject({
    status: 'SUCCEEDED',
    input: null,
    subject: null,
  });
  await eventually(() => expect(tablesWith(stack, 'c5-erased')).toEqual([]));
  expect((await tenant.recorded(await gateFor(subject, { back: true }))).body.input).toEqual({
    back: true,
  });
});

test('a run that a late lifecycle event starts is erased at the second look', async () => {
  const audits = async () => (await tenant.executions(graphs.audit.key)).length;
  const before = await audits();
  await stack.kill(['nats']);
  const subject = subjectOf('c7-erased', 1);
  const run = await tenant.publish(graphs.failing.type, { name: 'c7-erased' }, { subject });
  await tenant.client(DurableRunService).waitRun({ run: { case: 'runId', value: run } });
  await erase('c7-erased');
  await stack.revive('nats');
  await eventually(async () => expect(await audits()).toBe(before + 1));
  await eventually(async () => {
    await stack.sql('update executor.erasures set due_at = now()');
    expect(tablesWith(stack, 'c7-erased')).toEqual([]);
  });
});

test("a live run is left whole if its subject's key has been given to another customer", async () => {
  const subject = subjectOf('c8', 1);
  const run = await tenant.publish(graphs.flow.type, { name: 'Kept' }, { subject });
  const request = await office.pending(run);
  const corrected = { ...subject, keys: { customer: 'c9' } };
  await tenant.rest('POST /api/events', { type: 'Corrected', payload: {}, subject: corrected });
  await erase('c8');
  await office.answer(request, { action: 'approve' });
  expect((await tenant.ended(run)).input).toEqual({ name: 'Kept' });
});

test('it survives kill -9 of its runner half way', async () => {
  await historyOf('c6-erased');
  stack.signal('hitl', 'SIGSTOP');
  const erasing = erase('c6-erased').catch(() => 'cut off');
  await eventually(async () =>
    expect(tablesWith(stack, 'Name of c6-erased')).not.toContain('executor.runs'),
  );
  await stack.kill(['runner']);
  stack.signal('hitl', 'SIGCONT');
  expect(await erasing).toBe('cut off');
  await stack.revive('runner');
  await eventually(() => expect(tablesWith(stack, 'c6-erased')).toEqual([]), 40_000);
});

test('the stream forgets what has been read, once its retention is over', async () => {
  const { host, username } = new URL(stack.dev.natsUrl);
  const nats = await connect({ servers: host, token: username });
  const { streams } = await jetstreamManager(nats);
  await eventually(async () =>
    expect((await streams.info('PENSTOCK_EVENTS')).state.messages).toBe(0),
  );
  await nats.close();
});
