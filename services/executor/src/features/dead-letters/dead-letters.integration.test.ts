import { Code } from '@connectrpc/connect';
import { DeadLetterService } from '@penstock/api';
import { chain, eventually, nodes, Tenant, usePartner } from '@penstock/test-harness';

const { stack, partner } = usePartner();
let tenant;
let letters;

beforeEach(async () => {
  tenant = await Tenant.create(stack);
  letters = tenant.client(DeadLetterService);
});

const fix = ({ id }, definition) => tenant.rest(`PATCH /api/pipelines/${id}`, { definition });
const failing = (errorClass) =>
  chain({ id: 'no', type: 'fail', config: { message: 'No', errorClass } });
const openIds = async (filter) =>
  (await letters.listDeadLetters({ filter })).runs.map(({ id }) => id);

test('dead letters are listed, discarded and replayed by filter', async () => {
  const [a, b] = [await tenant.listen(failing('credit')), await tenant.listen(failing('stock'))];
  const ids = [];
  for (const { type } of [a, b, a]) ids.push((await tenant.ended(await tenant.publish(type))).id);
  const notDead = await tenant.ended(await tenant.start(a.key));
  expect(await openIds()).toEqual(ids.toReversed());
  expect(await openIds({ errorClass: 'stock' })).toEqual([ids[1]]);
  const page = await letters.listDeadLetters({ pageSize: 2 });
  expect((await letters.listDeadLetters({ pageToken: page.nextPageToken })).runs).toMatchObject([
    { id: ids[0] },
  ]);

  await expect(letters.discardDeadLetters({})).rejects.toMatchObject({
    code: Code.InvalidArgument,
  });
  await expect(letters.replayDeadLetters({ runIds: [ids[0], notDead.id] })).rejects.toMatchObject({
    code: Code.NotFound,
  });
  expect((await letters.discardDeadLetters({ filter: { pipeline: b.key } })).runIds).toEqual([
    ids[1],
  ]);
  expect((await letters.replayDeadLetters({ runIds: [ids[1]] })).replays).toMatchObject([
    { runId: '', refusal: 'It was discarded.' },
  ]);

  await fix(a, chain(nodes.set('a', 1)));
  const { replays } = await letters.replayDeadLetters({ filter: { errorClass: 'credit' } });
  expect(replays.map(({ deadLetterId }) => deadLetterId)).toEqual([ids[0], ids[2]]);
  expect(await openIds()).toEqual([]);
});

test('a replay by filter passes over a disabled pipeline, pages, and ends though its runs fail again', async () => {
  const [off, broken] = [
    await tenant.listen(failing('off')),
    await tenant.listen(failing('broken')),
  ];
  await tenant.publish(off.type);
  const emittedEvents = Array.from({ length: 505 }, () => ({ eventType: broken.type }));
  await tenant.rest('POST /api/events', { type: 'Many', payload: {}, emittedEvents });
  const countOpen = `select from executor.runs where organization_id = $1 and dead_letter = 'OPEN'`;
  await eventually(async () =>
    expect((await stack.sql(countOpen, [tenant.organization.id])).length).toBe(506),
  );
  await tenant.rest(`PATCH /api/pipelines/${off.id}`, { enabled: false });
  await eventually(() => expect(tenant.start(off.key)).rejects.toThrow('disabled'));

  const first = await letters.replayDeadLetters({ filter: {} });
  const second = await letters.replayDeadLetters({ filter: {}, pageToken: first.nextPageToken });
  expect(first.replays.filter(({ runId }) => !runId)).toMatchObject([
    { refusal: expect.stringContaining('is disabled') },
  ]);
  expect([first.replays.length, second.replays.length, second.nextPageToken]).toEqual([500, 6, '']);
});

test('retention removes ended runs and event ids, and spares live runs and open dead letters', async () => {
  const route = partner.route();
  const broken = await tenant.listen(
    chain(nodes.post(route.url), nodes.post(`http://${partner.host}/wrong`, {}, 'wrong')),
  );
  const [fine, slow] = [
    await tenant.listen(chain(nodes.set('a', 1))),
    await tenant.listen(chain(nodes.wait(3_600_000))),
  ];
  const [open, discarded] = [await tenant.publish(broken.type), await tenant.publish(broken.type)];
  const ended = await tenant.publish(fine.type, {}, { id: 'old' });
  const live = await tenant.publish(slow.type);
  for (const id of [open, discarded, ended]) await tenant.ended(id);
  await letters.discardDeadLetters({ runIds: [discarded] });

  const ours = [tenant.organization.id];
  const age = (table, column, condition) =>
    stack.sql(
      `update executor.${table} set ${column} = ${column} - interval '31 days' where ${condition}`,
      ours,
    );
  await age('runs', 'finished_at', 'organization_id = $1');
  await age('events', 'received_at', 'organization_id = $1');
  await age(
    'effects',
    'kept_at',
    'lineage in (select id from executor.runs where organization_id = $1)',
  );
  // A runner sweeps when it starts.
  await stack.addRunner();
  await eventually(async () => {
    const kept = await stack.sql(
      'select id from executor.runs where organization_id = $1 order by id',
      ours,
    );
    const effects = await stack.sql(
      'select distinct lineage from executor.effects where lineage = any($1)',
      [[open, discarded]],
    );
    expect([kept, effects]).toEqual([[{ id: open }, { id: live }], [{ lineage: open }]]);
  });
  expect(await tenant.publish(fine.type, {}, { id: 'old' })).not.toBe(ended);
});
