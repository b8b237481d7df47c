import assert from 'node:assert/strict';
import { createClient } from '@connectrpc/connect';
import { createGrpcTransport } from '@connectrpc/connect-node';
import { ConnectionService, GateService } from '@penstock/api';
import {
  chain,
  eventually,
  nodes,
  scenario,
  Stack,
  startFakeServer,
  startTraceReceiver,
  Tenant,
  useModels,
  useParts,
} from '@penstock/test-harness';

const [INTERNAL, SERVER, CLIENT, CONSUMER] = [1, 2, 3, 5];

/** Each kind of span, by an attribute that only it has, with all that the semantic conventions require. */
const CONVENTIONS = [
  [
    'HTTP server',
    SERVER,
    'http.route',
    ['http.request.method', 'url.path', 'url.scheme', 'http.response.status_code'],
  ],
  ['HTTP client', CLIENT, 'http.request.method', ['server.address', 'server.port', 'url.full']],
  ['RPC server', SERVER, 'rpc.system.name', ['rpc.method', 'rpc.status_code']],
  [
    'RPC client',
    CLIENT,
    'rpc.system.name',
    ['rpc.method', 'rpc.status_code', 'server.address', 'server.port'],
  ],
  [
    'messaging',
    CONSUMER,
    'messaging.system',
    ['messaging.operation.name', 'messaging.operation.type', 'messaging.destination.name'],
  ],
  ['model', CLIENT, 'gen_ai.operation.name', ['gen_ai.provider.name', 'gen_ai.request.model']],
];
const DEPRECATED = [
  'rpc.system',
  'rpc.service',
  'rpc.grpc.status_code',
  'http.method',
  'http.status_code',
];

const keep = useParts();
const models = useModels();
let collector;
let partner;
let stack;
let tenant;
let hook;

const spansWith = (key, kind) =>
  collector.spans.filter((span) => span.kind === kind && key in span.attributes);
const named = (name) => collector.spans.filter((span) => span.name === name);

beforeAll(async () => {
  collector = keep(await startTraceReceiver());
  partner = keep(
    await startFakeServer(({ url }) => ({ status: url.startsWith('/missing') ? 404 : 200 })),
  );
  const env = {
    ...collector.env,
    PENSTOCK_EGRESS_ALLOW: '127.0.0.1',
    OTEL_PROPAGATORS: 'b3multi, xray',
    OTEL_TRACES_EXPORTER: 'zipkin',
    OTEL_RESOURCE_ATTRIBUTES: 'service.name=pipelines',
  };
  stack = await keep(new Stack({ env })).start();
  tenant = await Tenant.create(stack);
  const features = stack.features({
    'penstock.yaml': JSON.stringify({ models: { fast: models.settings('anthropic') } }),
    ...scenario('asks', 'run: (ctx, prompt) => sdk.runAgent(ctx, { prompt })'),
    ...scenario(
      'fetches',
      `run: (ctx, url) => ctx.run('fetch', async () => (await fetch(url)).status)`,
    ),
  });
  await stack
    .addWorker(tenant, features, { MODEL_KEY: models.key, OTEL_PROPAGATORS: 'b3' })
    .serving();

  await tenant
    .client(ConnectionService)
    .createConnection({ connection: { name: 'self', baseUrl: stack.dev.url } });
  const health = {
    id: 'health',
    type: 'grpc-request',
    config: { connection: 'self', method: 'grpc.health.v1.Health/Check', request: {} },
  };
  const { trigger } = await tenant.save(
    chain(health, nodes.request(`${partner.url}/missing?card=4111`)),
  );
  await tenant.gate(trigger, {});
  await tenant.rest('GET /api/pipelines/none?secret=1');
  hook = (await tenant.rest('POST /api/webhooks', { key: 'in', scheme: 'token' })).body;
  await fetch(hook.url, { method: 'POST' });
  const transport = createGrpcTransport({ baseUrl: stack.dev.url, idleConnectionTimeoutMs: 1 });
  await createClient(GateService, transport)
    .runGate({ trigger })
    .catch(() => {});
  const { prompt } = models.script({ status: 529 }, 'Done');
  await tenant.ended(await tenant.start('asks', prompt));
  await eventually(() => assert.equal(named('chat claude-haiku-4-5').length, 2));
});

test.each(CONVENTIONS)(
  'every %s span has the attributes that it must',
  async (_, kind, marker, required) => {
    await eventually(() => expect(spansWith(marker, kind)).not.toEqual([]));
    for (const { attributes } of spansWith(marker, kind)) {
      expect(Object.keys(attributes)).toEqual(expect.arrayContaining(required));
    }
  },
);

test('no span is of another kind or has a deprecated name, and a span has error.type just if it has failed', () => {
  const isKnown = (span) =>
    CONVENTIONS.some(([, kind, marker]) => span.kind === kind && marker in span.attributes);
  const faulty = collector.spans.filter(
    (span) =>
      (span.kind !== INTERNAL && !isKnown(span)) ||
      DEPRECATED.some((key) => key in span.attributes) ||
      span.isError !== 'error.type' in span.attributes,
  );
  expect(faulty).toEqual([]);
});

test("a caller's mistake is no error of the server's, and a partner's refusal is one of the client's", () => {
  const said = (name, ...keys) =>
    named(name).map(({ attributes }) => keys.map((key) => attributes[key]));
  expect(
    said('GET /api/pipelines/:id', 'url.path', 'http.response.status_code', 'error.type'),
  ).toEqual([['/api/pipelines/none', 404, undefined]]);
  expect(
    said('penstock.executor.v1.GateService/RunGate', 'rpc.system.name', 'rpc.status_code'),
  ).toEqual([['grpc', 'UNAUTHENTICATED']]);
  expect(said('GET', 'url.full', 'error.type')).toEqual([[`${partner.url}/REDACTED`, '404']]);
  expect(said('chat claude-haiku-4-5', 'gen_ai.provider.name', 'error.type')).toEqual([
    ['anthropic', 'error'],
    ['anthropic', undefined],
  ]);
  expect(JSON.stringify(collector.spans)).not.toMatch(new RegExp(`card=|secret=|${hook.id}`));
});

test('OTEL_PROPAGATORS decides the headers in both directions, for graphs and for code', async () => {
  const [traceId, other] = ['1'.repeat(32), '2'.repeat(32)];
  const headers = {
    'x-b3-traceid': traceId,
    'x-b3-spanid': '3'.repeat(16),
    'x-b3-sampled': '1',
    traceparent: `00-${other}-${'4'.repeat(16)}-01`,
  };
  const { trigger } = await tenant.save(chain(nodes.request(partner.url)));
  await tenant.rest(`POST /api/triggers/${trigger}`, { input: {} }, headers);
  const ofGraph = partner.received.at(-1).headers;
  expect([ofGraph['x-b3-traceid'], ofGraph.traceparent]).toEqual([traceId, undefined]);

  const run = await tenant.ended(await tenant.start('fetches', partner.url));
  const ofCode = partner.received.at(-1).headers;
  expect([ofCode.b3.split('-')[0], ofCode.traceparent]).toEqual([run.traceId, undefined]);
});

test('settings that Penstock does not know are warnings, and the name in the resource counts', () => {
  expect(stack.output).toMatch(
    /OTEL_TRACES_EXPORTER names \\"zipkin[^]*OTEL_PROPAGATORS names \\"xray/,
  );
  expect(new Set(collector.spans.map(({ service }) => service))).toEqual(
    new Set(['pipelines', 'penstock-worker']),
  );
});
