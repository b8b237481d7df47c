import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { createClient } from '@connectrpc/connect';
import {
  createConnectTransport,
  createGrpcTransport,
  Http2SessionManager,
} from '@connectrpc/connect-node';
import { Health } from '@penstock/api/gen/health/v1/health_pb';
import { eventually, scratchFolder, writeCertificate } from '@penstock/test-harness';
import { hostServices } from '..';

const folder = scratchFolder();
afterAll(() => rmSync(folder, { recursive: true }));

const env = {
  PENSTOCK_HOST: '127.0.0.1',
  PENSTOCK_PORT: '0',
  PENSTOCK_SERVICE_KEY: 's'.repeat(32),
  PENSTOCK_LOG_LEVEL: 'silent',
  PENSTOCK_TLS_CERT_FILE: join(folder, 'tls.crt'),
  PENSTOCK_TLS_KEY_FILE: join(folder, 'tls.key'),
};
const serve = (more = {}) =>
  hostServices([{ name: 'sample', start: () => ({ rpcs: [], readiness: {} }) }], {
    ...env,
    ...more,
  });

test('with a certificate, a service speaks only TLS, and takes up a renewal', async () => {
  const first = await writeCertificate(folder, ['sample']);
  const host = await serve();
  const baseUrl = `https://127.0.0.1:${host.port}`;
  const trusting = (ca) => ({ ca, servername: 'sample', agent: false });
  const check = (ca) =>
    createClient(
      Health,
      createConnectTransport({ baseUrl, httpVersion: '1.1', nodeOptions: trusting(ca) }),
    ).check({});
  const sessionManager = new Http2SessionManager(baseUrl, {}, trusting(first));
  const grpc = createClient(Health, createGrpcTransport({ baseUrl, sessionManager }));

  expect([await check(first), await grpc.check({})]).toMatchObject([{ status: 1 }, { status: 1 }]);
  await expect(fetch(`http://127.0.0.1:${host.port}/healthz`)).rejects.toThrow('fetch failed');

  const renewed = await writeCertificate(folder, ['sample']);
  await eventually(() => check(renewed));
  await expect(check(first)).rejects.toThrow('self-signed certificate');
  expect(await grpc.check({})).toMatchObject({ status: 1 });
  await host.close();
});

test.each([
  [{ PENSTOCK_TLS_KEY_FILE: '' }, 'PENSTOCK_TLS_KEY_FILE is not set.'],
  [{ PENSTOCK_TLS_CERT_FILE: join(folder, 'none') }, /PENSTOCK_TLS_CERT_FILE.*no such file/],
  [{ PENSTOCK_TLS_KEY_FILE: join(folder, 'other/tls.key') }, /PENSTOCK_TLS_KEY_FILE.*mismatch/],
])('%j stops it at its start', async (more, message) => {
  await writeCertificate(folder, ['sample']);
  await writeCertificate(join(folder, 'other'), ['sample']);
  await expect(serve(more)).rejects.toThrow(message);
});
