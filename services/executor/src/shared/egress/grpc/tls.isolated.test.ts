import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConnectionService } from '@penstock/api';
import {
  chain,
  scratchFolder,
  Stack,
  Tenant,
  useParts,
  writeCertificate,
} from '@penstock/test-harness';
import { startFakeStock } from '@penstock/test-harness/stock';

const keep = useParts();

test('a gRPC server behind TLS is called only if its certificate is trusted, and is for its name', async () => {
  const serve = async (name) => {
    const folder = scratchFolder();
    await writeCertificate(folder, [name]);
    const [cert, key] = ['tls.crt', 'tls.key'].map((file) => readFileSync(join(folder, file)));
    return {
      ...keep(await startFakeStock({ tls: { cert, key } })),
      authority: join(folder, 'tls.crt'),
    };
  };
  const [trusted, stranger] = [await serve('localhost'), await serve('localhost')];
  const env = { NODE_EXTRA_CA_CERTS: trusted.authority, PENSTOCK_EGRESS_ALLOW: '127.0.0.1' };
  const tenant = await Tenant.create(await keep(new Stack({ env })).start());

  const reasons = [];
  for (const baseUrl of [
    trusted.url,
    stranger.url,
    trusted.url.replace('localhost', '127.0.0.1'),
  ]) {
    const name = `stock-${reasons.length}`;
    await tenant.client(ConnectionService).createConnection({ connection: { name, baseUrl } });
    const config = { connection: name, method: 'shop.v1.Stock/Reserve' };
    reasons.push(
      (await tenant.run(chain({ id: 'reserve', type: 'grpc-request', config }))).reasons,
    );
  }
  expect(reasons).toEqual([
    [],
    [expect.stringMatching(/self.signed/)],
    [expect.stringContaining('does not match')],
  ]);
  expect([trusted.received.length, stranger.received.length]).toEqual([1, 0]);
});
