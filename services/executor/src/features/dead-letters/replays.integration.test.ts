import { setTimeout as sleep } from 'node:timers/promises';
import { AuditService, DeadLetterService, DurableRunService } from '@penstock/api';
import { chain, eventually, nodes, Tenant, usePartner } from '@penstock/test-harness';

const { stack, partner } = usePartner();
let tenant;
let letters;

beforeEach(async () => {
  tenant = await Tenant.create(stack);
  letters = tenant.client(DeadLetterService);
});

const fix = ({ id }, definition) => tenant.rest(`PATCH /api/pipelines/${id}`, { definition });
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

test("a fix that changes a child's input repeats nothing that the child did, whether or not it failed", async () => {
  const [charge, next] = [partner.route(), await tenant.listen(chain(nodes.set('a', 1)))];
  const ship = partner.route(({ body }) => ({ status: body === '"DHL"' ? 200 : 400 }));
  const charging = nodes.post(charge.url, { order: '{{order}}', at: '{{at}}' }, 'charge');
  const first = await tenant.save(chain(charging, nodes.status('Charged'), nodes.emit(next.type)));
  const second = await tenant.save(
    chain(nodes.post(`${charge.url}/tax`, '{{order}}', 'tax'), nodes.post(ship.url, '{{carrier}}')),
  );
  const stamp = {
    id: 'stamp',
    type: 'transform',
    config: { set: [{ target: 'at', from: '$now' }] },
  };
  const line = (carrier) =>
    chain(
      nodes.set('carrier', carrier),
      stamp,
      nodes.child(first.key, {}, 'first'),
      nodes.child(second.key),
    );
  const graph = await tenant.listen(line('dhl'));
  const failed = await tenant.ended(
    await tenant.publish(graph.type, { order: 7 }, { subject: { type: 'order', id: '7' } }),
  );

  await fix(graph, line('DHL'));
  expect((await replayed(failed.id)).status).toBe('SUCCEEDED');
  expect([charge.received.length, ship.received.length]).toEqual([2, 2]);
  expect((await tenant.rest('GET /api/subjects/order/7')).body.statusHistory).toHaveLength(1);
  expect(
    await stack.sql('select from executor.runs where pipeline_id = $1', [next.id]),
  ).toHaveLength(1);
});

test('what a child did before it was killed is not repeated', async () => {
  const route = partner.route();
  const child = await tenant.save(chain(nodes.post(route.url), nodes.wait(3_600_000)));
  const id = await tenant.publish((await tenant.listen(chain(nodes.child(child.key)))).type);
  const [waiting] = await eventually(async () => {
    const rows = await stack.sql(
      `select id from executor.runs where parent_id = $1 and stage = 'resting'`,
      [id],
    );
    expect(rows).toHaveLength(1);
    return rows;
  });
  await tenant.client(DurableRunService).killRun(waiting);
  await tenant.ended(id);
  await fix(child, chain(nodes.post(route.url)));
  expect([(await replayed(id)).status, route.received.length]).toEqual(['SUCCEEDED', 1]);
});

describe.each([1, 5])('elements that run %d at a time', (concurrency) => {
  const items = [0, 1, 2, 3, 4].map((n) => ({ n }));
  const mapping = (more) => {
    const map = { items: 'items', as: 'it', fields: { n: { from: 'it.n' } }, ...more };
    return { id: 'map', type: 'transform', config: { set: [{ target: 'items', map }] } };
  };

  test('each get their own result of a request that is the same for all', async () => {
    const lookup = partner.route(({ body }) => sleep(40 * (5 - body), {}));
    const [ticket, attach] = [partner.route((_, call) => ({ body: { call } })), partner.route()];
    const inner = chain(
      nodes.post(lookup.url, '{{item.n}}', 'lookup'),
      nodes.request(ticket.url, { method: 'POST' }),
      nodes.post(attach.url, ['{{item.n}}', '{{reply.body.call}}']),
    );
    const graph = await tenant.listen(
      chain(nodes.forEach(inner, { concurrency }), nodes.post(`http://${partner.host}/wrong`)),
    );
    await replayed((await tenant.ended(await tenant.publish(graph.type, { items }))).id);
    expect([ticket.received.length, attach.received.length]).toEqual([5, 5]);
  });

  test.each([
    ['filters the list', { where: { field: 'it.n', op: 'ne', value: 1 } }],
    ['reshapes the elements', { fields: { n: { from: 'it.n' }, added: { value: true } } }],
  ])('are not sent again, and keep their keys, after a fix that %s', async (_, edit) => {
    let isBroken = true;
    const route = partner.route(({ body }) => ({ status: isBroken && body === '4' ? 400 : 200 }));
    const line = (more) =>
      chain(
        mapping(more),
        nodes.forEach(chain(nodes.post(route.url, '{{item.n}}')), { concurrency }),
      );
    const graph = await tenant.listen(line());
    const failed = await tenant.ended(await tenant.publish(graph.type, { items }));
    isBroken = false;
    await fix(graph, line(edit));
    expect((await replayed(failed.id)).status).toBe('SUCCEEDED');
    expect([route.received.length, new Set(route.keys()).size]).toEqual([6, 5]);
  });
});
