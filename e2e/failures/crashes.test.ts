import { setTimeout as sleep } from 'node:timers/promises';
import { Code } from '@connectrpc/connect';
import { DurableRunService } from '@penstock/api';
import { identityOf } from '@penstock/local-stack';
import { chain, eventually, nodes, Tenant, usePartner } from '@penstock/test-harness';

const { stack, partner } = usePartner({ split: true });
const EVENTS = 500;
const SENDERS = 10;

const count = async (text, values) =>
  (await stack.sql(`select count(*)::int from ${text}`, values))[0].count;

test('500 events, each sent twice, run once through kill -9 of the executor, Restate, NATS and Postgres', async () => {
  const accepted = new Set();
  let calls = 0;
  const erp = partner.route(({ url }) => {
    if (++calls % 3 === 0) return { status: 503 };
    accepted.add(url);
    return { body: { ok: true } };
  });
  const send = (effect) => ({
    ...nodes.post(`${erp.url}/${effect}/{{n}}`, {}, effect),
    retry: { maxAttempts: 100, initialMs: 20, maxMs: 200 },
  });
  const tenant = await Tenant.create(stack);
  const follower = await tenant.listen(chain(nodes.status('Followed')));
  const graph = await tenant.listen(
    chain(
      send('reserve'),
      nodes.status('Reserved', { immediate: true }),
      send('ship'),
      nodes.status('Shipped'),
      nodes.emit(follower.type),
    ),
    { concurrency: { limit: 1, keyFrom: 'customer' } },
  );

  /** As a caller's outbox would: until it is acknowledged. */
  async function publish(n) {
    const event = {
      type: graph.type,
      id: `event-${n}`,
      payload: { n, customer: n % 100 },
      subject: { type: 'order', id: n },
      statusEntries: [{ statusTag: 'info', name: 'Saved' }],
    };
    for (;;) {
      const { status, text } = await tenant.rest('POST /api/events', event);
      if (status === 202) return;
      expect([status, text]).toEqual([503, expect.stringContaining('UNAVAILABLE')]);
      await sleep(100);
    }
  }

  // Each part is killed while the runs of its own quarter of the events are calling the ERP.
  for (const [quarter, part] of ['runner', 'restate', 'nats', 'postgres'].entries()) {
    const waiting = Array.from(
      { length: EVENTS / 4 },
      (_, index) => (quarter * EVENTS) / 4 + index,
    ).flatMap((n) => [n, n]);
    const sending = Array.from({ length: SENDERS }, async () => {
      while (waiting.length > 0) await publish(waiting.shift());
    });
    const firstOfQuarter = (quarter * EVENTS) / 4;
    await eventually(() =>
      expect([...accepted].some((url) => url.split('/').at(-1) >= firstOfQuarter)).toBe(true),
    );
    await stack.kill([part]);
    await stack.revive(part);
    await Promise.all(sending);
  }

  await eventually(async () =>
    expect(await count('executor.runs where stage is not null')).toBe(0),
  );
  for (const { id } of [graph, follower]) {
    for (const table of ['executor.runs', 'observability.runs']) {
      const text = `select status, count(*)::int from ${table} where pipeline_id = $1 group by 1`;
      await eventually(async () =>
        expect(await stack.sql(text, [id])).toEqual([{ status: 'SUCCEEDED', count: EVENTS }]),
      );
    }
  }

  const keysAndEffects = new Set(
    erp.received.map(({ url, headers }) => `${headers['idempotency-key']} ${url}`),
  );
  expect([accepted.size, new Set(erp.keys()).size, keysAndEffects.size]).toEqual([
    2 * EVENTS,
    2 * EVENTS,
    2 * EVENTS,
  ]);
  const histories = await stack.sql(
    `select names, count(*)::int from (
       select string_agg(entry::json ->> 'name', ', ' order by position) as names from executor.status_entries group by id
     ) as each group by 1`,
  );
  expect(histories).toEqual([{ names: 'Saved, Reserved, Shipped, Followed', count: EVENTS }]);
  await eventually(async () => {
    const steps = await stack.sql(
      'select sum(count)::int from observability.rollups where pipeline_id = $1 group by node',
      [graph.id],
    );
    expect(steps).toEqual(Array.from({ length: 6 }, () => ({ sum: EVENTS })));
  });
}, 300_000);

test('while Restate is down, gates work, events queue, control gets 503, and no run is ended', async () => {
  const tenant = await Tenant.create(stack);
  const { type } = await tenant.listen(chain(nodes.wait(1000)));
  const before = await tenant.publish(type);
  await tenant.reaches(before, 'RUNNING');
  await stack.kill(['restate']);

  const during = await tenant.publish(type);
  expect((await tenant.run(chain(nodes.set('a', 1)))).status).toBe('SUCCEEDED');
  await tenant.reaches(during, 'QUEUED');
  for (const id of [before, during]) {
    await expect(tenant.client(DurableRunService).cancelRun({ id })).rejects.toMatchObject({
      code: Code.Unavailable,
    });
  }
  await stack.revive('restate');
  for (const id of [before, during]) expect((await tenant.ended(id)).status).toBe('SUCCEEDED');
});

test('a runner that is asked to stop finishes the requests under way, starts no more, and fails no run', async () => {
  const [first, second] = [partner.heldRoute(), partner.route()];
  const tenant = await Tenant.create(stack);
  const once = (url, id) => ({ ...nodes.post(url, {}, id), retry: { maxAttempts: 1 } });
  const id = await tenant.start(
    (await tenant.save(chain(once(first.url, 'first'), once(second.url, 'second')))).key,
  );
  await eventually(() => expect(first.received).toHaveLength(1));

  stack.signal('runner', 'SIGTERM');
  await eventually(() =>
    expect(fetch(`${stack.dev.urls.runner}/healthz`)).rejects.toThrow('fetch failed'),
  );
  first.release();
  await eventually(() => expect(identityOf(stack.dev.pids.runner)).toBeUndefined());
  expect(second.received).toEqual([]);
  await stack.revive('runner');
  expect((await tenant.ended(id)).status).toBe('SUCCEEDED');
  expect([first.received.length, second.received.length]).toEqual([1, 1]);
});

test('after kill -9 of everything, the same command finishes the runs that waited, on new ports', async () => {
  const [first, second] = [partner.route(), partner.heldRoute()];
  const tenant = await Tenant.create(stack);
  const child = await tenant.save(chain(nodes.post(second.url)));
  const { type } = await tenant.listen(chain(nodes.post(first.url), nodes.child(child.key)), {
    concurrency: { limit: 1 },
  });
  const ids = [await tenant.publish(type), await tenant.publish(type)];
  await eventually(() => expect(second.received).toHaveLength(1));

  await stack.kill();
  second.release();
  await stack.start();
  for (const id of ids) expect((await tenant.ended(id)).status).toBe('SUCCEEDED');
  expect([first.received.length, second.received.length, new Set(second.keys()).size]).toEqual([
    2, 3, 2,
  ]);
});
