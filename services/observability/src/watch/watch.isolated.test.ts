import { Code } from '@connectrpc/connect';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { ApiKeyService, WatchService } from '@penstock/api';
import { chain, eventually, nodes, Tenant, usePartner } from '@penstock/test-harness';

const { stack, partner } = usePartner({ split: true });
const opened = [];
let tenant;

beforeEach(async () => {
  tenant = await Tenant.create(stack);
});

afterEach(() => opened.splice(0).forEach((controller) => controller.abort()));

/** Resolves once the watch has begun. */
async function watch(request = {}, watcher = tenant) {
  const { signal } = opened[opened.push(new AbortController()) - 1];
  const stream = watcher.client(WatchService).watchEvents(request, { signal });
  const messages = stream[Symbol.asyncIterator]();
  let { cursor } = (await messages.next()).value;
  return {
    cursor: () => cursor,
    async take(count) {
      const events = [];
      while (events.length < count) {
        const { value } = await messages.next();
        ({ cursor } = value);
        if (value.event) events.push({ type: value.event.type, ...value.event.detail.value });
      }
      return events;
    },
  };
}

async function readersOfStream() {
  const { host, username: token } = new URL(stack.dev.natsUrl);
  const nats = await connect({ servers: host, token });
  const consumers = await (await jetstreamManager(nats)).consumers.list('PENSTOCK_EVENTS').next();
  await nats.close();
  return consumers.filter((each) => each && !each.config.durable_name).length;
}

const SIMPLE = chain(nodes.set('a', 1));

test("a watch has each of its organization's lifecycle events, and nothing else", async () => {
  const watching = await watch();
  await (await Tenant.create(stack)).runDurably(SIMPLE);
  const route = partner.route((_, call) => ({ status: call === 1 ? 503 : 200 }));
  const graph = await tenant.save(
    chain({ ...nodes.post(route.url), retry: { initialMs: 1 } }, nodes.wait(1), nodes.atLeast(1)),
  );
  await tenant.rest(`POST /api/pipelines/${graph.id}/test`, {
    input: {},
    mocks: { post: { status: 200 } },
  });
  const id = await tenant.start(graph.key);

  const types = new Set();
  while (types.size < 8) {
    const [{ type, runId }] = await watching.take(1);
    expect(runId).toBe(id);
    types.add(type.replace('pipeline:', ''));
  }
  expect(types).toEqual(
    new Set([
      'run.queued',
      'run.started',
      'run.progress',
      'run.failed',
      'step.started',
      'step.retried',
      'step.completed',
      'step.failed',
    ]),
  );
});

test('it filters, resumes from its cursor, and goes on through a restart of NATS', async () => {
  const [wanted, other] = [await tenant.save(SIMPLE), await tenant.save(SIMPLE)];
  const filter = { pipeline: wanted.key, types: ['pipeline:run.c*'] };
  const gate = async ({ trigger }) => (await tenant.gate(trigger, {})).body.id;
  const first = await watch(filter);
  const ids = [await gate(wanted), await gate(other), await gate(wanted)];
  expect(await first.take(1)).toMatchObject([{ runId: ids[0] }]);

  const resumed = await watch({ ...filter, cursor: first.cursor() });
  expect(await resumed.take(1)).toMatchObject([{ runId: ids[2] }]);
  await stack.kill(['nats']);
  const meanwhile = await gate(wanted);
  await expect(watch()).rejects.toMatchObject({ code: Code.Unavailable });
  await stack.revive('nats');
  expect(await resumed.take(1)).toMatchObject([{ runId: meanwhile }]);
});

test('many watches share one read of the stream, and one that falls behind it misses nothing', async () => {
  const { trigger } = await tenant.save(SIMPLE);
  const filter = { types: ['pipeline:run.completed'] };
  const [stalled, ...others] = await Promise.all([1, 2, 3, 4, 5].map(() => watch(filter)));
  const first = (await tenant.gate(trigger, {})).body.id;
  for (const each of others) expect(await each.take(1)).toMatchObject([{ runId: first }]);
  await eventually(async () => expect(await readersOfStream()).toBe(1));
  for (const other of opened.splice(1)) other.abort();

  // These are more than the sockets and the shared read hold between them.
  const ids = [first];
  const filler = 'x'.repeat(110_000);
  while (ids.length < 260) ids.push((await tenant.gate(trigger, { filler })).body.id);
  expect((await stalled.take(ids.length)).map(({ runId }) => runId)).toEqual(ids);
  expect(stack.output).not.toContain('TypeError');
});

test('a cursor resumes in the middle of events that travelled together', async () => {
  const { type } = await tenant.listen(SIMPLE);
  const filter = { types: ['pipeline:run.queued'] };
  const all = await watch(filter);
  const emittedEvents = [{ eventType: type }, { eventType: type }, { eventType: type }];
  await tenant.publish(type, {}, { emittedEvents });
  await all.take(2);

  const resumed = await watch({ ...filter, cursor: all.cursor() });
  const rest = await all.take(2);
  expect(await resumed.take(2)).toEqual(rest);
});

test.each([
  [{ types: ['pipeline:run.faild'] }, 'pipeline:run.failed'],
  [{ types: ['registry:changed'] }, 'event type'],
  [{ cursor: 'made up' }, 'not a cursor'],
  [{ cursor: Buffer.from('at:99999999').toString('base64url') }, 'no longer kept'],
])('%j is refused', async (request, message) => {
  await expect(watch(request)).rejects.toThrow(message);
});

test('a watch ends when its key is revoked, or its replica shuts down', async () => {
  const viewer = await tenant.withKey({ role: 'viewer' });
  const [revoked, drained] = [await watch({}, viewer), await watch()];
  await tenant.client(ApiKeyService).revokeApiKey({ id: viewer.keyId });
  await expect(revoked.take(1)).rejects.toMatchObject({ code: Code.Unauthenticated });
  stack.signal('observability', 'SIGTERM');
  await expect(drained.take(1)).rejects.toMatchObject({ code: Code.Unavailable });
});
