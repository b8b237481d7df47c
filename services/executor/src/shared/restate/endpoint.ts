import { providePromiseWithResolvers, type Inputs } from '@penstock/restate';
import { GRAPH_SERVICE, type RestateClient } from '@penstock/restate/client';
import {
  listen,
  readConfig,
  repeat,
  setting,
  type Environment,
  type ServiceContext,
} from '@penstock/service-kit';
import { createEndpointHandler, type EndpointOptions } from '@restatedev/restate-sdk';
import { z } from 'zod';
import { readMostAwake } from './share';

const CHECK_INTERVAL_MS = 5000;
const PROBLEMS = new Set(['warn', 'error']);

const endpointSettings = {
  PENSTOCK_ENDPOINT_PORT: setting.integer(1, 65_535),
  PENSTOCK_ENDPOINT_URL: setting.url('http', 'https').transform((url) => new URL(url).href),
  PENSTOCK_RESTATE_IDENTITY_KEYS: z
    .string()
    .transform((text) => text.split(',').map((key) => key.trim()))
    .refine(
      (keys) => keys.every((key) => /^publickeyv1_[1-9A-HJ-NP-Za-km-z]{32,44}$/.test(key)),
      'must be the public keys that Restate signs with, each starting with publickeyv1_',
    ),
};

type EndpointConfig = z.output<z.ZodObject<typeof endpointSettings>>;

export function readEndpointConfig(env: Environment): EndpointConfig {
  return readConfig(env, endpointSettings);
}

/** How long a waiting run stays in memory. 0 replays every run at each step. */
export function readSuspendAfterMs(env: Environment): number {
  const settings = { PENSTOCK_SUSPEND_AFTER_MS: setting.integer(0, 600_000) };
  return readConfig(env, settings).PENSTOCK_SUSPEND_AFTER_MS;
}

export type Handle = Parameters<typeof listen>[1];

/** Answers for some services, and only what Restate has signed. */
export function endpointHandler(
  { env, log }: ServiceContext,
  services: EndpointOptions['services'],
  inputs?: Inputs,
): Handle {
  providePromiseWithResolvers();
  const handler = createEndpointHandler({
    services,
    identityKeys: readEndpointConfig(env).PENSTOCK_RESTATE_IDENTITY_KEYS,
    // What the SDK would say of a run, the runner says itself, without the payload.
    logger: ({ level, context }, message: unknown) => {
      if (!context && PROBLEMS.has(level)) log.warn(`Restate's SDK: ${String(message)}`);
    },
  });
  // Its overloads take HTTP/1 or HTTP/2, and it tells them apart itself.
  return (request, response) =>
    Reflect.apply(handler, undefined, [inputs?.add(request).standIn ?? request, response]);
}

/** Where on the endpoint Restate reads what an organization's worker serves. */
export const MANIFEST_PATH = '/workers/';

/** Serves the runner to Restate on a port of its own, and keeps Restate told where that is. */
export async function serveEndpoint(
  context: ServiceContext,
  restate: RestateClient,
  {
    services,
    inputs,
    manifests,
  }: { services: EndpointOptions['services']; inputs: Inputs; manifests: Handle },
): Promise<void> {
  const { env, settings, log, closers } = context;
  const config = readEndpointConfig(env);
  const concurrency = readMostAwake(env);
  const own = endpointHandler(context, services, inputs);
  const address = { ...settings, port: config.PENSTOCK_ENDPOINT_PORT };
  closers.add(
    await listen(address, (request, response) =>
      (request.url?.includes(MANIFEST_PATH) ? manifests : own)(request, response),
    ),
  );

  let isRegistered = false;
  const options = { task: 'register with Restate', log, pauseMs: CHECK_INTERVAL_MS, retryMs: 250 };
  closers.add(
    repeat(options, async () => {
      const deployments = await graphDeployments(restate);
      // After the first time, only a Restate that has lost its state is told again.
      if (!isRegistered || deployments.length === 0) {
        // Each organization is a scope.
        await restate.limitScopes(concurrency);
        await register(restate, config.PENSTOCK_ENDPOINT_URL, deployments);
      }
      isRegistered = true;
      return 'later';
    }),
  );
}

export interface Deployment {
  id: string;
  uri: string;
  services: { name: string }[];
}

export async function listDeployments(restate: RestateClient): Promise<Deployment[]> {
  return (await restate.askAdmin<{ deployments: Deployment[] }>('GET', '/deployments')).deployments;
}

async function graphDeployments(restate: RestateClient): Promise<Deployment[]> {
  const deployments = await listDeployments(restate);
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
