import { DeadLetterService, DurableRunService } from '@penstock/api';
import { chain, eventually, nodes, Tenant, useStack } from '@penstock/test-harness';

const stack = useStack({ env: { PENSTOCK_MAX_CHAIN_RUNS: '150', PENSTOCK_MAX_QUEUED_RUNS: '3' } });
let tenant;

beforeEach(async () => {
  tenant = await Tenant.create(stack);
});

/** The organization's runs, counted by how they ended, once none is live. */
const tally = () =>
  eventually(async () => {
    const rows = await stack.sql(
      `select concat_ws(' ', status, error_class, dead_letter) as kind, count(*)::int, count(stage)::int as live
       from executor.runs where organization_id = $1 group by 1`,
      [tenant.organization.id],
    );
    expect(rows.filter(({ live }) => live > 0)).toEqual([]);
    return Object.fromEntries(rows.map(({ kind, count }) => [kind, count]));
  });

test('a pipeline that emits its own trigger is stopped past 32 deep', async () => {
  await tenant.save(chain(nodes.emit('Again')), { trigger: 'event.Again' });
  const rootId = await tenant.publish('Again');
  expect(await tally()).toEqual({ SUCCEEDED: 33, 'FAILED chain_limit OPEN': 1 });
  const { runs } = await tenant.client(DeadLetterService).listDeadLetters({});
  expect(runs).toMatchObject([
    { rootId, depth: 33, reasons: [expect.stringContaining('limit of 32')] },
  ]);
});

test('one that emits it twice is stopped by the number of runs from one root', async () => {
  await tenant.save(chain(nodes.emit('Again', {}, 'a'), nodes.emit('Again', {}, 'b')), {
    trigger: 'event.Again',
  });
  await tenant.publish('Again');
  expect(await tally()).toEqual({ SUCCEEDED: 150, 'FAILED chain_limit OPEN': 151 });
});

test('a graph that calls itself is stopped, even with a limit of one at a time', async () => {
  await tenant.save(chain(nodes.child('self')), { key: 'self', concurrency: { limit: 1 } });
  await tenant.start('self');
  // The refused child is no dead letter, because a replay of the first run would run it again.
  expect(await tally()).toEqual({ 'FAILED chain_limit': 34 });
});

test('a child that the limit refuses is no dead letter where its first ancestor becomes one', async () => {
  await tenant.save(chain(nodes.child('self')), { key: 'self', trigger: 'event.Self' });
  const id = await tenant.publish('Self');
  expect(await tally()).toEqual({ 'FAILED chain_limit': 33, 'FAILED chain_limit OPEN': 1 });
  expect((await tenant.client(DeadLetterService).listDeadLetters({})).runs).toMatchObject([{ id }]);
});

test('past its limit of queued runs, an organization is refused until there is room', async () => {
  const { type } = await tenant.listen(chain(nodes.wait(3_600_000)), { concurrency: { limit: 1 } });
  const send = (id) => tenant.rest('POST /api/events', { type, payload: {}, id });
  const first = await tenant.publish(type);
  await tenant.reaches(first, 'RUNNING');
  for (let queued = 0; queued < 3; queued++) {
    await eventually(async () => expect((await send(`e${queued}`)).status).toBe(202));
  }
  expect(await send()).toMatchObject({
    status: 429,
    text: expect.stringContaining('limit of 3 queued runs'),
  });
  expect((await send('e0')).status).toBe(202);

  await tenant.client(DurableRunService).cancelRun({ id: first });
  await eventually(async () => expect((await send()).status).toBe(202));
});
