import http2 from 'node:http2';
import { text } from 'node:stream/consumers';
import { Code, createClient } from '@connectrpc/connect';
import {
  createConnectTransport,
  createGrpcTransport,
  Http2SessionManager,
} from '@connectrpc/connect-node';
import { ApiError, GateService } from '@penstock/api';
import { eventually, useParts } from '@penstock/test-harness';
import { hostServices, rpcService } from '..';

const env = {
  PENSTOCK_HOST: '127.0.0.1',
  PENSTOCK_PORT: '0',
  PENSTOCK_SERVICE_KEY: 's'.repeat(32),
  PENSTOCK_LOG_LEVEL: 'silent',
};
const PATH = `/${GateService.typeName}/RunGate`;

const keep = useParts();
let url;
let session;
let release;
let held = 0;
let heldCalls;

/** Each key is another organization's. */
const as = (organization) => ({ authorization: `Bearer ${organization}` });

function post(path, organization, body) {
  const headers = { ':method': 'POST', ':path': path, 'content-type': 'application/json' };
  const stream = session.request({ ...headers, ...as(organization) }).end(body);
  return new Promise((resolve, reject) => {
    stream.on('error', reject).on('response', (answer) => {
      const [status, retryAfter] = [answer[':status'], answer['retry-after']];
      resolve(text(stream).then((reply) => ({ status, retryAfter, body: reply })));
    });
  });
}

// The organization `busy` fills its share of memory with calls that are not answered.
beforeAll(async () => {
  const released = new Promise((resolve) => (release = resolve));
  const runGate = async ({ trigger }) => {
    if (trigger === 'hold' && ++held) await released;
    return { verdict: 1 };
  };
  const service = {
    rpcs: [rpcService(GateService, { runGate })],
    resolveToken: async ({ hash }) => ({
      case: 'key',
      value: { keyId: hash, organizationId: hash, permissions: ['pipeline:run'] },
    }),
    readiness: {},
  };
  const host = keep(await hostServices([{ name: 'sample', start: () => service }], env));
  url = `http://127.0.0.1:${host.port}`;
  session = http2.connect(url, { maxSessionMemory: 100 });
  keep({ close: () => (release(), session.destroy()) });

  heldCalls = [];
  for (const length of [60_000, 0]) {
    const body = JSON.stringify({ trigger: 'hold', inputJson: 'x'.repeat(length) });
    for (;;) {
      let isRefused = false;
      const [before, call] = [held, post(PATH, 'busy', body)];
      void call.then(() => (isRefused = true));
      heldCalls.push(call);
      await vi.waitUntil(() => isRefused || held > before, { interval: 1, timeout: 30_000 });
      if (isRefused) break;
    }
  }
});

test("one organization's open calls are bounded in bytes", () => {
  expect(held * 60_000).toBeLessThan(32 * 1024 * 1024);
  expect(held).toBeGreaterThan(300);
});

test('its next call is refused before its body is parsed, and told when to try again', async () => {
  const { status, retryAfter, body } = await post(PATH, 'busy', '{ not JSON');
  expect([status, retryAfter, JSON.parse(body).code]).toEqual([429, '1', 'resource_exhausted']);
});

test.each(['grpc', 'connect'])('over %s it is refused, and another is served', async (protocol) => {
  const sessionManager = new Http2SessionManager(url);
  const transport =
    protocol === 'grpc'
      ? createGrpcTransport({ baseUrl: url, sessionManager })
      : createConnectTransport({ baseUrl: url, httpVersion: '1.1' });
  const gate = createClient(GateService, transport);
  const error = await gate.runGate({}, { headers: as('busy') }).catch((thrown) => thrown);
  expect([error.code, ApiError.received(error).reason, error.metadata.get('retry-after')]).toEqual([
    Code.ResourceExhausted,
    'OVERLOADED',
    '1',
  ]);
  expect(await gate.runGate({}, { headers: as('quiet') })).toMatchObject({ verdict: 1 });
  sessionManager.abort();
});

test('probes answer, and the refusals are counted', async () => {
  expect((await fetch(`${url}/readyz`)).status).toBe(200);
  const metrics = await (await fetch(`${url}/metrics`)).text();
  expect(metrics).toMatch(/^penstock_overloaded_calls_total [1-9]/m);
});

test('every call that was admitted is answered, and then there is room again', async () => {
  release();
  const answers = await Promise.all(heldCalls);
  expect(answers.filter(({ status }) => status === 200)).toHaveLength(held);
  await eventually(async () => expect((await post(PATH, 'busy', '{}')).status).toBe(200));
});
