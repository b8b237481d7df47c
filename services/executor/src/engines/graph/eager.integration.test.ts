import { DurableRunService, runDocument, VariableService } from '@penstock/api';
import { chain, eventually, nodes, Tenant, usePartner } from '@penstock/test-harness';

const { stack, partner } = usePartner();
let tenant;
beforeEach(async () => {
  tenant = await Tenant.create(stack);
});

const start = async (definition, input) => tenant.start((await tenant.save(definition)).key, input);
const quickly = (node) => ({ ...node, retry: { initialMs: 1 } });
const failingOnce = () => partner.route((_, call) => ({ status: call === 1 ? 503 : 200 }));
const idsOf = ({ steps }) => steps.map(({ nodeId }) => nodeId);

async function wentToRestate(id) {
  const [run] = await stack.sql('select invocation_id from executor.runs where id = $1', [id]);
  return run.invocation_id !== null;
}

/** Whether history has been told of each step's end once, however it merges what it is told. */
async function expectEachStepOnce(run) {
  const parts = await stack.sql('select part from observability.run_parts where run_id = $1', [
    run.id,
  ]);
  const ended = parts
    .flatMap(({ part }) => JSON.parse(part).steps ?? [])
    .filter(({ status }) => status === 'SUCCEEDED' || status === 'FAILED');
  expect(ended.map(({ nodeId }) => nodeId).toSorted()).toEqual(idsOf(run).toSorted());
}

test('a run that waits for nothing never reaches Restate, and leaves no entries', async () => {
  const route = partner.route();
  const run = await tenant.runDurably(
    chain(nodes.post(route.url, 1, 'a'), nodes.set('b', 2), nodes.post(route.url, 2, 'c')),
  );
  expect(idsOf(run)).toEqual(['a', 'set', 'c']);
  expect(run.timeline.map(({ status }) => status)).toEqual(['QUEUED', 'RUNNING', 'SUCCEEDED']);
  expect(await wentToRestate(run.id)).toBe(false);
  const entries = 'select from executor.eager_entries where run_id = $1';
  expect(await stack.sql(entries, [run.id])).toEqual([]);
  await expectEachStepOnce(run);
});

test('a run that has waited for its slot starts eagerly too', async () => {
  const route = partner.route();
  const { key } = await tenant.save(chain(nodes.post(route.url)), { concurrency: { limit: 1 } });
  const run = await tenant.ended(await tenant.start(key));
  expect([run.status, await wentToRestate(run.id)]).toEqual(['SUCCEEDED', false]);
});

test('a slow run is seen while it runs, and outlasts its first lease', async () => {
  const held = partner.heldRoute();
  const id = await start(chain(nodes.set('a', 1), nodes.post(held.url)));
  await tenant.until(id, ({ steps }) => steps[1]?.status === 'RUNNING');
  const isRenewed = `select from executor.runs
    where id = $1 and stage = 'eager' and lease_until > started_at + interval '6 s'`;
  await eventually(async () => expect(await stack.sql(isRenewed, [id])).toHaveLength(1));
  held.release();
  await expectEachStepOnce(await tenant.ended(id));
  expect([held.received.length, await wentToRestate(id)]).toEqual([1, false]);
});

test('Restate repeats no effect, not even one that failed, and keeps the variables and $now', async () => {
  const setLimit = (value) => tenant.client(VariableService).setVariable({ name: 'MAX', value });
  await setLimit('first');
  const missing = partner.route(() => ({ status: 404 }));
  const [held, flaky] = [partner.heldRoute(), failingOnce()];
  const body = { max: '{{vars.MAX}}', at: '{{$now}}' };
  const id = await start(
    chain(
      { ...nodes.post(missing.url, body, 'missing'), onError: 'continue' },
      nodes.post(held.url, body, 'held'),
      quickly(nodes.post(flaky.url, body, 'flaky')),
    ),
  );
  await tenant.until(id, ({ steps }) => steps[1]?.status === 'RUNNING');
  await setLimit('second');
  held.release();

  const run = await tenant.ended(id);
  expect([run.status, await wentToRestate(id)]).toEqual(['SUCCEEDED', true]);
  const sent = [missing, held, flaky].flatMap(({ received }) => received);
  const expected = JSON.stringify({ max: 'first', at: run.startedAt });
  expect(sent.map((request) => request.body)).toEqual(Array(4).fill(expected));
  expect(new Set(flaky.keys()).size).toBe(1);
  expect(run.steps.map(({ attempts }) => attempts.length)).toEqual([1, 1, 2]);
  await expectEachStepOnce(run);
});

test.each([
  ['a wait in a loop', () => nodes.forEach(chain(nodes.wait(1)))],
  ['elements side by side', (url) => nodes.forEach(chain(nodes.post(url)), { concurrency: 2 })],
])('a run is handed over at %s', async (_, nodeFor) => {
  const [first, other] = [partner.route(), partner.route()];
  const definition = chain(nodes.post(first.url, {}, 'first'), nodeFor(other.url));
  const run = await tenant.runDurably(definition, { items: [1, 2] });
  expect([run.status, first.received.length]).toEqual(['SUCCEEDED', 1]);
  expect(await wentToRestate(run.id)).toBe(true);
  await expectEachStepOnce(run);
});

test('a run that is paused in its last request does not end until it is resumed', async () => {
  const held = partner.heldRoute();
  const id = await start(chain(nodes.post(held.url)));
  await eventually(() => expect(held.received).toHaveLength(1));
  const runs = tenant.client(DurableRunService);
  expect(runDocument((await runs.pauseRun({ id })).run).status).toBe('PAUSED');
  held.release();
  const isParked = `select from executor.runs where id = $1 and stage = 'resting' and status = 'PAUSED'`;
  await eventually(async () => expect(await stack.sql(isParked, [id])).toHaveLength(1));

  await runs.resumeRun({ id });
  const run = await tenant.ended(id);
  expect(run.timeline.map(({ status }) => status).join()).toBe(
    'QUEUED,RUNNING,PAUSED,RUNNING,SUCCEEDED',
  );
  expect(held.received).toHaveLength(1);
});

test.each([
  ['cancelRun', 'CANCELLED'],
  ['killRun', 'KILLED'],
])('%s does not wait for a request, and keeps the steps before it', async (verb, status) => {
  const [held, later] = [partner.heldRoute(), partner.route()];
  const stubborn = { ...nodes.post(held.url, {}, 'held'), onError: 'continue' };
  const id = await start(chain(nodes.set('a', 1), stubborn, nodes.post(later.url)));
  await eventually(() => expect(held.received).toHaveLength(1));
  await tenant.client(DurableRunService)[verb]({ id });
  const run = await tenant.until(id, (each) => each.finishedAt && each.steps.length === 2);
  expect(run).toMatchObject({ status, steps: [{ status: 'SUCCEEDED' }, { status: 'FAILED' }] });
  held.release();
  await tenant.runDurably(chain(nodes.wait(100)));
  expect(later.received).toEqual([]);
});
