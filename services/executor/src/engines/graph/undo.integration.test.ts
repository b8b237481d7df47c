import { DeadLetterService, DurableRunService } from '@penstock/api';
import { chain, eventually, nodes, Tenant, usePartner } from '@penstock/test-harness';

const { stack, partner } = usePartner();
const FAIL = { id: 'fail', type: 'fail', config: { message: 'No stock' } };
let tenant;
let erp;

beforeEach(async () => {
  tenant = await Tenant.create(stack);
  erp = partner.route((_, call) => ({ body: { id: call } }));
});

const undoing = (url, body = 'undo {{reply.body.id}}') => ({
  type: 'http-request',
  config: { method: 'POST', url, body },
});
const create = (id, url = erp.url, undo = undoing(erp.url)) => ({
  ...nodes.request(url, { method: 'POST', body: id }, id),
  undo,
});
const sent = (route = erp) => route.received.map(({ body }) => JSON.parse(body));
const control = () => tenant.client(DurableRunService);
const startOf = async (...line) => tenant.start((await tenant.save(chain(...line))).key);
const replay = async (id, from) =>
  (await tenant.client(DeadLetterService).replayDeadLetters({ runIds: [id], from })).replays[0];

test('a failure undoes the steps that succeeded, newest first, each on the data that it left', async () => {
  const never = create('never', partner.route(() => ({ status: 400 })).url);
  const run = await tenant.runDurably(
    chain(create('a'), nodes.forEach(chain(create('b'))), never),
    { items: [1, 2] },
  );
  expect(sent()).toEqual(['a', 'b', 'b', 'undo 3', 'undo 2', 'undo 1']);
  expect(new Set(erp.keys()).size).toBe(6);
  expect(run).toMatchObject({ status: 'FAILED', errorClass: 'http' });
  expect(run.steps.slice(-4).map(({ nodeId }) => nodeId)).toEqual([
    'never',
    'each/b:undo',
    'each/b:undo',
    'a:undo',
  ]);
});

test('a run that succeeds undoes nothing, and nor does one that is killed', async () => {
  await tenant.runDurably(chain(create('a'), { ...nodes.atLeast(1), onError: 'continue' }));
  const id = await startOf(create('b'), nodes.wait(600_000));
  await tenant.until(id, ({ steps }) => steps.length === 2);
  await control().killRun({ id });
  expect([(await tenant.ended(id)).status, sent()]).toEqual(['KILLED', ['a', 'b']]);
});

test('an undo is retried, and one that fails stops no other, but bars a plain replay', async () => {
  const flaky = partner.route((_, call) => ({ status: call === 1 ? 503 : 200 }));
  const broken = partner.route(() => ({ status: 400 }));
  const retried = { ...undoing(flaky.url), retry: { initialMs: 1 } };
  const { type } = await tenant.listen(
    chain(create('a', erp.url, retried), create('b', erp.url, undoing(broken.url)), FAIL),
  );
  const run = await tenant.ended(await tenant.publish(type));
  expect(run.reasons).toEqual([
    'No stock',
    expect.stringMatching(/^"b" has not been undone: .*400/),
  ]);
  expect([sent(flaky), new Set(flaky.keys()).size]).toEqual([['undo 1', 'undo 1'], 1]);
  expect((await replay(run.id)).refusal).toContain('The undo of "b" has failed');
});

test('a cancellation waits for the request that is under way, and undoes that too', async () => {
  const slow = partner.heldRoute();
  const id = await startOf(
    create('a'),
    create('b', slow.url, undoing(erp.url, 'undo b')),
    create('c'),
  );
  await eventually(() => expect(sent(slow)).toEqual(['b']));
  const cancelling = control().cancelRun({ id });
  await eventually(async () =>
    expect(
      await stack.sql(
        `select from executor.runs where id = $1 and wish = 'cancel' and wish_due_at is null`,
        [id],
      ),
    ).toHaveLength(1),
  );
  slow.release();
  await cancelling;
  expect((await tenant.ended(id)).status).toBe('CANCELLED');
  expect([sent(slow), sent()]).toEqual([['b'], ['a', 'undo b', 'undo 1']]);
});

test('a cancellation ends a child first, and an undo can be a child or an event', async () => {
  const child = await tenant.save(chain(create('inner'), nodes.wait(600_000)));
  const refund = await tenant.save(chain(nodes.post(erp.url, 'refund')));
  const told = await tenant.listen(chain(nodes.post(erp.url, 'told')));
  const id = await startOf(
    create('a', erp.url, { type: 'emit-event', config: { eventType: told.type } }),
    create('b', erp.url, { type: 'call-pipeline', config: { pipeline: refund.key } }),
    { ...nodes.child(child.key), undo: undoing(erp.url, 'never') },
  );
  await eventually(() => expect(sent()).toContain('inner'));
  await control().cancelRun({ id });
  expect((await tenant.ended(id)).status).toBe('CANCELLED');
  await eventually(() => expect(sent()).toEqual(['a', 'b', 'inner', 'undo 3', 'refund', 'told']));
});

test('a plain replay does again, under new keys, only what was undone', async () => {
  const child = await tenant.save(chain(nodes.post(erp.url, 'inner')));
  const last = partner.route((_, call) => ({ status: call <= 2 ? 400 : 200 }));
  const { type } = await tenant.listen(
    chain(
      nodes.post(erp.url, 'kept', 'kept'),
      create('a', erp.url, undoing(erp.url, 'undo a')),
      { ...nodes.child(child.key), undo: undoing(erp.url, 'undo child') },
      nodes.post(last.url),
    ),
  );
  let run = await tenant.ended(await tenant.publish(type));
  while (last.received.length < 3) run = await tenant.ended((await replay(run.id)).runId);
  const round = ['a', 'inner', 'undo child', 'undo a'];
  expect([run.status, sent()]).toEqual(['SUCCEEDED', ['kept', ...round, ...round, 'a', 'inner']]);
  expect(new Set(erp.keys()).size).toBe(erp.received.length);
});

test('a save refuses an undo in a gate, and one that is faulty', async () => {
  const refusalOf = async (trigger, node) =>
    (await tenant.rest('POST /api/pipelines', { key: 'k', trigger, definition: chain(node) })).body
      .violations;
  expect(await refusalOf('order.pre', create('a'))).toMatchObject([
    { path: expect.stringContaining('undo'), message: expect.stringContaining('has an undo') },
  ]);
  expect(
    await refusalOf(
      'event.A',
      create('a', erp.url, { type: 'http-request', config: { method: 'GET' } }),
    ),
  ).toMatchObject([{ path: expect.stringContaining('undo.config.url') }]);
});
