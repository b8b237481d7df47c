import { ROOT_CONTEXT, trace } from '@opentelemetry/api';
import { startFakeErp, useParts } from '@penstock/test-harness';
import { DEFAULT_LIMITS } from '@penstock/validation';
import { Agent } from 'undici';
import { createExchange } from './exchange';
import { Tokens } from './tokens';

const keep = useParts();

test('a token is renewed shortly before it expires, and is not shared between organizations', async () => {
  const erp = keep(await startFakeErp({ id: 'id', secret: 'secret' }, 300));
  let now = 0;
  const tokens = new Tokens(
    createExchange(keep(new Agent()), {
      tracer: trace.getTracer('test'),
      propagation: { inject: () => ({}) },
      settings: { limits: DEFAULT_LIMITS },
    }),
    () => now,
  );
  const scheme = { case: 'oauth2', value: { clientId: 'id', scopes: ['orders', 'stock'] } };
  const url = new URL(`${erp.url}/oauth/token`);
  const tokenOf = (organizationId) =>
    tokens.get({ organizationId, scheme, url, secret: 'secret' }, ROOT_CONTEXT);

  const first = await tokenOf('acme');
  expect(erp.received[0].body).toBe('grant_type=client_credentials&scope=orders+stock');
  expect(await tokenOf('other')).not.toBe(first);
  now = 269_000;
  expect(await tokenOf('acme')).toBe(first);
  now = 271_000;
  expect(await tokenOf('acme')).not.toBe(first);
});
