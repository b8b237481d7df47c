import { DurableRunService } from '@penstock/api';
import {
  chain,
  eventually,
  nodes,
  Stack,
  startFakeServer,
  startTraceReceiver,
  Tenant,
  useParts,
} from '@penstock/test-harness';

const keep = useParts();
const CALLER = 'cd'.repeat(8);
const SECRET_PAYLOAD = 'the-payload-itself';
const held = {};
held.promise = new Promise((resolve) => (held.release = () => resolve({})));
let collector;
let partner;
let tenant;

beforeAll(async () => {
  collector = keep(await startTraceReceiver());
  partner = keep(
    await startFakeServer(({ url }) =>
      url === '/held' ? held.promise : { status: partner.received.length === 1 ? 503 : 200 },
    ),
  );
  const env = {
    ...collector.env,
    PENSTOCK_EGRESS_ALLOW: partner.host,
    PENSTOCK_SUSPEND_AFTER_MS: '0',
  };
  tenant = await Tenant.create(await keep(new Stack({ split: true, env })).start());
});

async function publishIn(traceId, type) {
  const event = {
    type,
    payload: { items: [1, 2], note: SECRET_PAYLOAD },
    subject: { type: 'order', id: '9' },
  };
  const { body } = await tenant.rest('POST /api/events', event, {
    traceparent: `00-${traceId}-${CALLER}-01`,
  });
  return tenant.runOfEvent(body.id);
}

/** The executor's spans of a trace, each under its parent's name, once the last has come. */
const treeOf = (traceId, last) =>
  eventually(() => {
    const spans = collector.spans.filter((span) => span.traceId === traceId);
    const names = new Map([[CALLER, 'caller'], ...spans.map(({ spanId, name }) => [spanId, name])]);
    expect(spans.map(({ name }) => name)).toContain(last);
    expect(spans.filter(({ parentSpanId }) => !names.has(parentSpanId))).toEqual([]);
    return spans
      .filter(({ service }) => service === 'penstock-executor')
      .map(({ name, parentSpanId }) => [names.get(parentSpanId), name].join(' > '))
      .toSorted((left, right) => left.localeCompare(right));
  });

test('each step is one span through every replay, and none lacks its parent during a wait', async () => {
  const traceId = 'a1'.repeat(16);
  await tenant.save(chain(nodes.set('a', 1, 'inner')), { key: 'kid' });
  const send = { ...nodes.post(partner.url, '{{note}}'), retry: { initialMs: 1 } };
  const inner = chain(nodes.set('b', 1, 'element'));
  const line = [
    nodes.set('c', 1, 'pure'),
    send,
    nodes.forEach(inner),
    nodes.child('kid'),
    nodes.wait(3_600_000),
  ];
  await tenant.save(chain(...line), { key: 'main', trigger: 'event.Traced' });
  const id = await publishIn(traceId, 'Traced');

  const beforeTheWait = await treeOf(traceId, 'step child');
  expect(beforeTheWait).toEqual([
    'attempt post > POST',
    'caller > POST /api/events',
    'POST /api/events > run main',
    'run kid > end kid',
    'run kid > step inner',
    'run main > attempt post',
    'run main > run kid',
    'run main > step child',
    'run main > step each',
    'run main > step element',
    'run main > step element',
    'run main > step post',
    'run main > step pure',
    'step post > POST',
  ]);

  await tenant.client(DurableRunService).cancelRun({ id });
  const added = (await treeOf(traceId, 'end main')).filter((edge) => !beforeTheWait.includes(edge));
  expect(added).toEqual(['run main > end main', 'run main > step wait']);
  expect(await treeOf(traceId, 'end main')).toHaveLength(beforeTheWait.length + 2);

  expect(collector.spans.find(({ name }) => name === 'step post').attributes).toMatchObject({
    'penstock.organization': tenant.organization.name,
    'penstock.run.id': id,
    'penstock.pipeline.key': 'main',
    'penstock.pipeline.version': 1,
    'penstock.node.id': 'post',
    'penstock.subject.id': '9',
  });
  expect(partner.received.map(({ headers }) => headers.traceparent.split('-')[1])).toEqual([
    traceId,
    traceId,
  ]);
  expect(JSON.stringify(collector.spans)).not.toContain(SECRET_PAYLOAD);
});

test('a rejection is no error', async () => {
  const traceId = 'b2'.repeat(16);
  await tenant.save(chain(nodes.atLeast(1)), { key: 'picky', trigger: 'event.Rejected' });
  await publishIn(traceId, 'Rejected');
  await treeOf(traceId, 'end picky');
  expect(collector.spans.filter((span) => span.traceId === traceId && span.isError)).toEqual([]);
});

test('an event that a lifecycle trigger hears gets a span in its trace', async () => {
  const traceId = 'd4'.repeat(16);
  await tenant.save(chain(nodes.atLeast(1)), { key: 'heard', trigger: 'event.Heard' });
  await tenant.save(chain(nodes.set('a', 1)), { key: 'hearer', trigger: 'pipeline:run.failed' });
  await publishIn(traceId, 'Heard');
  await treeOf(traceId, 'end hearer');
  expect(await treeOf(traceId, 'follow event')).toContainEqual(
    expect.stringMatching(/ heard > follow event$/),
  );
});

test('the request of a run that is killed in the middle of it has a parent all the same', async () => {
  const traceId = 'c3'.repeat(16);
  await tenant.save(chain(nodes.post(`${partner.url}/held`)), {
    key: 'doomed',
    trigger: 'event.Killed',
  });
  const id = await publishIn(traceId, 'Killed');
  await eventually(() => expect(partner.received.at(-1).url).toBe('/held'));
  await tenant.client(DurableRunService).killRun({ id });
  held.release();
  expect(await treeOf(traceId, 'POST')).toContain('attempt post > POST');
});
