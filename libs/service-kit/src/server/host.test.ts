import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import http2 from 'node:http2';
import net from 'node:net';
import { promisify } from 'node:util';
import { create } from '@bufbuild/protobuf';
import { MethodOptionsSchema } from '@bufbuild/protobuf/wkt';
import { Code, createClient } from '@connectrpc/connect';
import {
  createConnectTransport,
  createGrpcTransport,
  Http2SessionManager,
} from '@connectrpc/connect-node';
import * as grpc from '@grpc/grpc-js';
import { GateService, TestService, unavailable } from '@penstock/api';
import { Health } from '@penstock/api/gen/health/v1/health_pb';
import { eventually } from '@penstock/test-harness';
import { hostServices, rpcService } from '..';

const env = {
  PENSTOCK_HOST: '127.0.0.1',
  PENSTOCK_PORT: '0',
  PENSTOCK_SERVICE_KEY: 's'.repeat(32),
  PENSTOCK_LOG_LEVEL: 'silent',
  PENSTOCK_RATE_LIMIT: '1000',
  PENSTOCK_MAX_CONNECTION_AGE: '1s',
};
const headers = { authorization: 'Bearer key' };
const holder = { keyId: 'k', organizationId: 'o', permissions: ['pipeline:run'] };

/** The test service, as if its proto had forgotten to say who may call it. */
const Undeclared = {
  ...TestService,
  methods: TestService.methods.map((method) => ({
    ...method,
    proto: { ...method.proto, options: create(MethodOptionsSchema) },
  })),
};

let host;
let url;
let sessions;
let runGate;
let isReady;

beforeEach(async () => {
  isReady = true;
  const service = {
    rpcs: [
      rpcService(GateService, { runGate: (request, call) => runGate(request, call) }),
      rpcService(Undeclared, { testPipeline: () => ({}) }),
    ],
    resolveToken: async () => ({ case: 'key', value: holder }),
    readiness: { Postgres: () => isReady },
  };
  host = await hostServices([{ name: 'sample', start: () => service }], env);
  url = `http://127.0.0.1:${host.port}`;
  sessions = new Http2SessionManager(url);
});

afterEach(async () => {
  sessions.abort();
  await host.close();
});

const transports = {
  grpc: () => createGrpcTransport({ baseUrl: url, sessionManager: sessions }),
  connect: () => createConnectTransport({ baseUrl: url, httpVersion: '1.1' }),
};

describe.each(Object.keys(transports))('over %s', (protocol) => {
  const gate = () => createClient(GateService, transports[protocol]());

  test('an internal error shows its trace id and nothing else', async () => {
    runGate = () => Promise.reject(new Error('the password is hunter2'));
    const traceId = 'ab'.repeat(16);
    const traced = { ...headers, traceparent: `00-${traceId}-${'cd'.repeat(8)}-01` };
    await expect(gate().runGate({}, { headers: traced })).rejects.toMatchObject({
      code: Code.Internal,
      rawMessage: `Internal error. Trace id: ${traceId}`,
    });
  });

  test('an RPC that declares no access is refused', async () => {
    const calling = createClient(TestService, transports[protocol]()).testPipeline({}, { headers });
    await expect(calling).rejects.toMatchObject({ code: Code.PermissionDenied });
  });

  test('a cancellation reaches the handler, which also knows the deadline', async () => {
    const cancel = new AbortController();
    const heard = new Promise((resolve) => {
      runGate = async (_, call) => {
        const aborted = once(call.signal(), 'abort');
        cancel.abort();
        await aborted;
        resolve(call.timeoutMs());
        return {};
      };
    });
    const calling = gate().runGate({}, { headers, signal: cancel.signal, timeoutMs: 100_000 });
    await expect(calling).rejects.toMatchObject({ code: Code.Canceled });
    expect(await heard).toBeLessThanOrEqual(100_000);
  });

  test('closing finishes the calls under way', async () => {
    const closing = [];
    runGate = async () => {
      closing.push(host.close());
      await eventually(() => expect(fetch(`${url}/healthz`)).rejects.toThrow('fetch failed'));
      return { verdict: 1 };
    };
    expect(await gate().runGate({}, { headers })).toMatchObject({ verdict: 1 });
    await Promise.all(closing);
  });
});

test("a gRPC client's retry policy takes up a call that was UNAVAILABLE", async () => {
  runGate = vi.fn().mockRejectedValueOnce(unavailable('Not now.')).mockResolvedValue({});
  const client = new grpc.Client(new URL(url).host, grpc.credentials.createInsecure(), {
    'grpc.service_config': readFileSync('examples/clients/service-config.json', 'utf8'),
  });
  const asIs = (bytes) => bytes;
  const call = promisify(client.makeUnaryRequest.bind(client));
  const metadata = grpc.Metadata.fromHttp2Headers(headers);
  await call(`/${GateService.typeName}/RunGate`, asIs, asIs, Buffer.of(), metadata);
  client.close();
  expect(runGate).toHaveBeenCalledTimes(2);
});

test('readiness follows the dependencies, and liveness does not', async () => {
  const health = createClient(Health, transports.grpc());
  expect((await fetch(`${url}/readyz`)).status).toBe(200);
  expect(await health.check({ service: GateService.typeName })).toMatchObject({ status: 1 });

  isReady = false;
  expect(await (await fetch(`${url}/readyz`)).text()).toBe('sample waits for Postgres\n');
  expect(await health.check({})).toMatchObject({ status: 2 });
  expect(await (await fetch(`${url}/metrics`)).text()).toContain(
    'penstock_ready{service="sample"} 0',
  );
  expect((await fetch(`${url}/healthz`)).status).toBe(200);
});

test('closing does not wait for the rest of an upload that was refused', async () => {
  const socket = net.connect(host.port, '127.0.0.1');
  const head = [
    `POST /${GateService.typeName}/RunGate HTTP/1.1`,
    'Host: a',
    'Content-Type: application/json',
    'Content-Length: 9',
  ];
  socket.write(`${head.join('\r\n')}\r\n\r\n{`);
  expect(String(await once(socket, 'data'))).toContain('401 Unauthorized');
  // The drain's last resort is a timeout, which is switched off here.
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  await Promise.all([host.close(), once(socket, 'close')]).finally(() => vi.useRealTimers());
});

describe('a connection that has grown old', () => {
  const ask = (session, more = {}) =>
    once(session.request({ ':path': '/healthz', ...more }).resume(), 'close');

  test("is ended over HTTP/2 once its calls are done, unless it is a proxy's", async () => {
    const [proxy, client] = [http2.connect(url), http2.connect(url)];
    const forwarded = { 'x-forwarded-for': '192.0.2.1' };
    await ask(proxy, forwarded);
    const slow = client.request({
      ...headers,
      ':method': 'POST',
      ':path': `/${GateService.typeName}/RunGate`,
      'content-type': 'application/json',
    });
    await eventually(async () => {
      if (!client.closed) await ask(client);
      expect(client.closed).toBe(true);
    });

    runGate = () => ({ verdict: 1 });
    expect(String(await slow.end('{}').toArray())).toBe('{"verdict":"VERDICT_ALLOWED"}');
    await ask(proxy, forwarded);
    await ask(proxy, forwarded);
    expect(proxy.closed).toBe(false);
    proxy.close();
  });

  test('is not kept alive over HTTP/1.1', async () => {
    const agent = new http.Agent({ keepAlive: true });
    const connection = async () => {
      const [response] = await once(http.get(`${url}/healthz`, { agent }), 'response');
      await response.toArray();
      return response.headers.connection;
    };
    expect(await connection()).toBe('keep-alive');
    await eventually(async () => expect(await connection()).toBe('close'));
  });
});

test('calls are counted in the metrics', async () => {
  runGate = () => ({});
  await createClient(GateService, transports.connect()).runGate({}, { headers });
  expect(await (await fetch(`${url}/metrics`)).text()).toMatch(
    /penstock_call_duration_seconds_count\{service="sample",call="[\w.]+\/RunGate",code="OK"\} 1/,
  );
});

test.each([
  ['no protocol at all', '\x16\x03\x01 hello\r\n\r\n'],
  ['a broken HTTP/2 preface', 'PRI nonsense that goes on for a while\r\n\r\n'],
  ['a bad host', 'GET /grpc.health.v1.Health/Check HTTP/1.1\r\nHost: a b\r\n\r\n'],
  ['a bad escape', 'GET /api/%zz HTTP/1.1\r\nHost: a\r\n\r\n'],
  ['a cut-off start', 'P'],
])('%s leaves the server running', async (_, bytes) => {
  const socket = net.connect(host.port, '127.0.0.1').on('error', () => {});
  socket.resume().end(bytes);
  await new Promise((resolve) => socket.once('close', resolve));
  expect((await fetch(`${url}/healthz`)).status).toBe(200);
});
