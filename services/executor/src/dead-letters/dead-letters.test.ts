import { Code } from '@connectrpc/connect';
import { AuditService, DeadLetterService } from '@penstock/api';
import { chain, eventually, nodes, Tenant, usePartner } from '@penstock/testing';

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

async function replayed(id) {
  const { replays } = await letters.replayDeadLetters({ runIds: [id] });
  return tenant.ended(replays[0].runId);
}

test('a run that failed on a wrong URL is replayed on the fixed graph, once, repeating nothing', async () => {
  const [reserve, ship] = [
    partner.route(() => ({ body: { reservation: 'R-1' } })),
    partner.route(),
  ];
  const line = (url, id) =>
    chain(
      nodes.request(
        reserve.url,
        { method: 'POST', body: { order: '{{id}}', run: '{{$run.id}}', at: '{{$now}}' } },
        id,
      ),
      nodes.status('Reserved', { immediate: true }),
      nodes.post(url, '{{reply.body.reservation}}'),
      nodes.status('Shipped'),
    );
  const graph = await tenant.listen(line(`http://${partner.host}/wrong`, 'reserve'));
  const subject = { type: 'order', id: '1' };
  const { id, eventId } = await tenant.ended(
    await tenant.publish(graph.type, { id: 1 }, { subject }),
  );
  expect((await letters.listDeadLetters({})).runs).toMatchObject([
    { id, errorClass: 'http', reasons: [expect.stringContaining('/wrong answered 404')] },
  ]);

  await fix(graph, line(ship.url, 'renamed'));
  const answers = await Promise.all(
    [1, 2, 3].map(() => letters.replayDeadLetters({ runIds: [id] })),
  );
  const replays = answers.flatMap((answer) => answer.replays);
  expect(replays.filter(({ startedEarlier }) => !startedEarlier)).toHaveLength(1);
  expect(new Set(replays.map(({ runId }) => runId)).size).toBe(1);

  const rerun = await tenant.ended(replays[0].runId);
  expect(rerun).toMatchObject({ status: 'SUCCEEDED', version: 2, rerunOf: id, eventId, subject });
  expect(rerun.steps[0].logs).toContain('An earlier run did this, and its result is used again');
  expect((await letters.replayDeadLetters({ filter: {} })).replays).toEqual([]);
  expect([reserve.received.length, ship.received.map(({ body }) => body)]).toEqual([1, ['"R-1"']]);
  const { statusHistory } = (await tenant.rest('GET /api/subjects/order/1')).body;
  expect(statusHistory.map(({ name }) => name)).toEqual(['Reserved', 'Shipped']);
  expect(await tenant.ended(id)).toMatchObject({
    status: 'FAILED',
    deadLetter: 'REPLAYED',
    reruns: [{ id: rerun.id }],
  });
  expect(await openIds()).toEqual([]);
  expect(
    (await tenant.client(AuditService).listAuditEntries({ target: id })).entries,
  ).toMatchObject([{ action: 'dead_letter.replayed' }]);
});

test('an unchanged request keeps its key through replays, and a changed one is sent anew', async () => {
  const [done, flaky] = [
    partner.route(),
    partner.route((_, call) => ({ status: call < 3 ? 400 : 200 })),
  ];
  const line = (note) => chain(nodes.post(done.url, note, 'done'), nodes.post(flaky.url));
  const graph = await tenant.listen(line('first'));
  const first = await tenant.ended(await tenant.publish(graph.type));
  const second = await replayed(first.id);
  expect([second.deadLetter, done.received.length]).toEqual(['OPEN', 1]);

  await fix(graph, line('changed'));
  expect((await replayed(second.id)).status).toBe('SUCCEEDED');
  expect([flaky.received.length, new Set(flaky.keys()).size]).toEqual([3, 1]);
  expect([done.received.length, new Set(done.keys()).size]).toEqual([2, 2]);
});

test('a replay repeats no element, wait or child that succeeded, nor what a failed child did', async () => {
  const sent = partner.route();
  let isBroken = true;
  const picky = partner.route(({ body }) => ({ status: isBroken && body === '2' ? 400 : 200 }));
  const child = await tenant.save(
    chain(nodes.post(sent.url, '{{item}}', 'send'), nodes.post(picky.url, '{{item}}')),
  );
  const graph = await tenant.listen(
    chain(nodes.wait(10), nodes.forEach(chain(nodes.child(child.key)))),
  );
  const failed = await tenant.ended(await tenant.publish(graph.type, { items: [1, 2, 3] }));
  expect(await openIds()).toEqual([failed.id]);

  isBroken = false;
  const rerun = await replayed(failed.id);
  expect([rerun.status, rerun.children.length]).toEqual(['SUCCEEDED', 2]);
  expect(rerun.steps[0].output).toEqual(failed.steps[0].output);
  expect(sent.received.map(({ body }) => body)).toEqual(['1', '2', '3']);
  expect(picky.received.map(({ body }) => body)).toEqual(['1', '2', '2', '3']);
  expect(picky.keys()[2]).toBe(picky.keys()[1]);
});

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
      'select lineage from executor.effects where lineage = any($1)',
      [[open, discarded]],
    );
    expect([kept, effects]).toEqual([[{ id: open }, { id: live }], [{ lineage: open }]]);
  });
  expect(await tenant.publish(fine.type, {}, { id: 'old' })).not.toBe(ended);
});
