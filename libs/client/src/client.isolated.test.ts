import { chain, eventually, nodes, Tenant, useParts, useStack } from '@penstock/test-harness';
import { Pool } from 'pg';
import { Code, Outbox, Penstock, RunStatus } from '.';

const stack = useStack({ split: true });
const keep = useParts();
const TRACE_ID = 'ab'.repeat(16);
const traceparent = `00-${TRACE_ID}-${'cd'.repeat(8)}-01`;
let tenant;
let penstock;
let pool;

beforeAll(() => {
  pool = new Pool({ connectionString: stack.dev.databaseUrl });
  keep({ close: () => pool.end() });
});

beforeEach(async () => {
  tenant = await Tenant.create(stack);
  penstock = new Penstock({
    url: stack.dev.url,
    apiKey: (await tenant.withKey({ role: 'caller' })).apiKey,
  });
});

test('the gate gives a verdict, and what it returns is handed back with every digit', async () => {
  const next = await tenant.listen(chain(nodes.set('a', 1)));
  await tenant.save(chain(nodes.atLeast(5), nodes.emit(next.type, { payloadFrom: '$root' })), {
    trigger: 'order.pre',
  });
  expect(await penstock.gate('none', { total: 1 })).toMatchObject({
    verdict: 'skipped',
    passed: true,
    output: { total: 1 },
  });
  expect(await penstock.gate('order.pre', { total: 1 })).toMatchObject({
    verdict: 'rejected',
    passed: false,
    reasons: ['Too small'],
  });

  const { output, emittedEvents } = await penstock.gate('order.pre', { total: 9007199254740993n });
  expect(output).toEqual({ total: '9007199254740993' });
  await penstock.publishEvent({ type: 'OrderConfirmed', payload: {}, emittedEvents });
  await eventually(async () =>
    expect((await tenant.rest(`GET /api/pipelines/${next.id}/executions`)).text).toContain(
      '"input":{"total":9007199254740993}',
    ),
  );
});

test('a wait and a watch last through the loss of the runner', async () => {
  const { key } = await tenant.save(chain(nodes.wait(1500)));
  const watch = penstock.watchEvents({ types: ['pipeline:run.completed'] });
  await watch.next();
  const { id } = await penstock.startRun(key, {}, { idempotencyKey: 'k', traceparent });
  const waiting = penstock.waitRun({ idempotencyKey: 'k' });
  await tenant.reaches(id, 'RUNNING');
  await stack.kill(['runner']);
  await stack.revive('runner');
  expect(await waiting).toMatchObject({ id, status: RunStatus.SUCCEEDED, traceId: TRACE_ID });

  let event;
  while (!event) ({ event } = (await watch.next()).value);
  await watch.return();
  expect(event.detail.value.runId).toBe(id);
});

describe('the outbox', () => {
  const subject = { type: 'order', id: '1' };
  const eventNamed = (name) => ({
    type: 'Noted',
    payload: {},
    subject,
    statusEntries: [{ statusTag: 'a', name }],
  });
  const names = async () =>
    (await tenant.rest('GET /api/subjects/order/1')).body.statusHistory?.map(({ name }) => name);
  let tables = 0;

  async function startOutboxes(count) {
    const [table, errors] = [`public.outbox_${tables++}`, []];
    const outboxes = Array.from({ length: count }, () =>
      keep(
        new Outbox({ pool, penstock, table, pollMs: 20, onError: (error) => errors.push(error) }),
      ),
    );
    await Promise.all(outboxes.map((outbox) => outbox.start()));
    return { outbox: outboxes[0], errors, rows: () => stack.sql(`select refusal from ${table}`) };
  }

  test('an event goes out if its transaction commits, in the trace that added it', async () => {
    const { type } = await tenant.listen(chain(nodes.set('a', 1)));
    const { outbox, rows } = await startOutboxes(1);
    const sql = await pool.connect();
    const ids = {};
    for (const end of ['rollback', 'commit']) {
      await sql.query('begin');
      ids[end] = await outbox.add(
        sql,
        { ...eventNamed(end), type, payload: { text: '\0\ud800' } },
        { traceparent },
      );
      await sql.query(end);
    }
    sql.release();
    await eventually(async () => expect(await rows()).toEqual([]));
    expect(await names()).toEqual(['commit']);
    expect(await tenant.ended(await tenant.runOfEvent(ids.commit))).toMatchObject({
      traceId: TRACE_ID,
      input: { text: '\0\ud800' },
    });
  });

  test('through an outage and with three replicas, events arrive once and in order', async () => {
    const { outbox, errors, rows } = await startOutboxes(3);
    await stack.kill(['runner']);
    const sent = Array.from({ length: 120 }, (_, index) => `status ${index}`);
    for (const name of sent) await outbox.add(pool, eventNamed(name));
    await eventually(() => expect(errors[0].code).toBe(Code.Unavailable));
    await stack.revive('runner');
    await eventually(async () => expect(await rows()).toEqual([]));
    expect(await names()).toEqual(sent);
  });

  test('a malformed event throws at once, and one that is refused later is kept and holds up no other', async () => {
    const { outbox, rows } = await startOutboxes(1);
    await expect(outbox.add(pool, { ...eventNamed('a'), subject: undefined })).rejects.toThrow(
      'need a subject',
    );
    await outbox.add(pool, {
      ...eventNamed('too large'),
      payload: { text: 'x'.repeat(5_000_000) },
    });
    await outbox.add(pool, eventNamed('after it'));
    await eventually(async () =>
      expect(await rows()).toEqual([{ refusal: expect.stringContaining('4 MiB') }]),
    );
    expect(await names()).toEqual(['after it']);
  });
});
