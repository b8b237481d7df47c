import { listen, readConfig, repeat, setting, type ServiceContext } from '@penstock/service-kit';
import { createEndpointHandler, type ServiceDefinition } from '@restatedev/restate-sdk';
import { z } from 'zod';
import { readMostAwake } from '../dispatch/share';
import { GRAPH_SERVICE, type RestateClient } from './client';

const CHECK_INTERVAL_MS = 5000;
const PROBLEMS = new Set(['warn', 'error']);

const endpointSettings = {
  PENSTOCK_ENDPOINT_PORT: setting.integer(1, 65_535).default(7401),
  PENSTOCK_ENDPOINT_URL: setting.url('http', 'https').transform((url) => new URL(url).href),
  PENSTOCK_RESTATE_IDENTITY_KEYS: z
    .string()
    .transform((text) => text.split(',').map((key) => key.trim()))
    .refine(
      (keys) => keys.every((key) => /^publickeyv1_[1-9A-HJ-NP-Za-km-z]{32,44}$/.test(key)),
      'must be the public keys that Restate signs with, each starting with publickeyv1_',
    ),
};

/**
 * Serves the graph runner to Restate, on a port of its own that answers only what Restate has
 * signed, and keeps Restate told where that is.
 */
export async function serveEndpoint(
  { env, settings, log, closers }: ServiceContext,
  restate: RestateClient,
  service: ServiceDefinition<string, unknown>,
): Promise<void> {
  const config = readConfig(env, endpointSettings);
  const concurrency = readMostAwake(env);
  providePromiseWithResolvers();
  const handler = createEndpointHandler({
    services: [service],
    identityKeys: config.PENSTOCK_RESTATE_IDENTITY_KEYS,
    // What the SDK would say of a run, the runner says itself, without the payload.
    logger: ({ level, context }, message: unknown) => {
      if (!context && PROBLEMS.has(level)) log.warn(`Restate's SDK: ${String(message)}`);
    },
  });
  const address = { host: settings.host, port: config.PENSTOCK_ENDPOINT_PORT };
  // Its overloads take HTTP/1 or HTTP/2, and it tells them apart itself.
  const handle = (...exchange: unknown[]) => Reflect.apply(handler, undefined, exchange);
  closers.add(await listen(address, handle));

  let isRegistered = false;
  const options = { task: 'register with Restate', log, pauseMs: CHECK_INTERVAL_MS, retryMs: 250 };
  closers.add(
    repeat(options, async () => {
      const deployments = await graphDeployments(restate);
      // After the first time, only a Restate that has lost its state is told again.
      if (!isRegistered || deployments.length === 0) {
        // Each organization is a scope.
        await restate.askAdmin('PUT', '/limits/rules', [{ pattern: '*', limits: { concurrency } }]);
        await register(restate, config.PENSTOCK_ENDPOINT_URL, deployments);
      }
      isRegistered = true;
      return 'later';
    }),
  );
}

interface Deployment {
  id: string;
  uri: string;
  services: { name: string }[];
}

async function graphDeployments(restate: RestateClient): Promise<Deployment[]> {
  const { deployments } = await restate.askAdmin<{ deployments: Deployment[] }>(
    'GET',
    '/deployments',
  );
  return deployments.filter(({ services }) => services.some(({ name }) => name === GRAPH_SERVICE));
}

/**
 * A live run stays with the deployment that it began on, so that one is moved, and not replaced.
 */
async function register(restate: RestateClient, uri: string, known: Deployment[]): Promise<void> {
  for (const { id } of known.filter((deployment) => deployment.uri !== uri)) {
    await restate.askAdmin('PATCH', `/deployments/${id}`, { uri });
  }
  await restate.askAdmin('POST', '/deployments', { uri, force: true });
}

/** The SDK needs this, which Node has from version 22. Without it, every invocation hangs. */
function providePromiseWithResolvers(): void {
  if (Object.hasOwn(Promise, 'withResolvers')) return;
  Promise.withResolvers = <T>() => {
    let resolve: (value: T | PromiseLike<T>) => void = () => {};
    let reject: (reason?: unknown) => void = () => {};
    const promise = new Promise<T>((...settlers) => ([resolve, reject] = settlers));
    return { promise, resolve, reject };
  };
}
