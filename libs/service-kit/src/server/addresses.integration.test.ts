import { networkInterfaces } from 'node:os';
import { useParts } from '@penstock/test-harness';
import { hostServices } from '..';

const keep = useParts();

test('unless it is given a host, a service listens on IPv4 and on IPv6, where there is that', async () => {
  const env = {
    PENSTOCK_PORT: '0',
    PENSTOCK_SERVICE_KEY: 's'.repeat(32),
    PENSTOCK_LOG_LEVEL: 'silent',
  };
  const { port } = keep(
    await hostServices([{ name: 'sample', start: () => ({ rpcs: [], readiness: {} }) }], env),
  );
  const hasIpv6 = Object.values(networkInterfaces())
    .flat()
    .some(({ address }) => address === '::1');
  for (const host of ['127.0.0.1', ...(hasIpv6 ? ['[::1]'] : [])]) {
    expect((await fetch(`http://${host}:${port}/healthz`)).status).toBe(200);
  }
});
