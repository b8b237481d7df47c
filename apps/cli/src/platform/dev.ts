import { existsSync } from 'node:fs';
import {
  DataFolder,
  isPortFree,
  LOOPBACK,
  reservePort,
  startNats,
  startPostgres,
  startRestate,
  waitUntil,
  type Child,
} from '@penstock/local-stack';
import { Closers, hostServices, type Environment } from '@penstock/service-kit';
import { CliError, EXIT_FAILED } from '../failures';
import type { Output } from '../output/output';
import { banner } from './banner';
import { startDevWorker } from './dev-worker';
import { explained } from './explained';
import { DEMO, seed } from './seed';
import { loadServices } from './services';
import { askedToStop } from './signals';
import { isReady, startSplit } from './split';

export interface DevOptions {
  port: number;
  data: string;
  features: string;
  empty?: boolean;
  split?: boolean;
}

export const dev = explained(runDev);

async function runDev(options: DevOptions, output: Output): Promise<void> {
  let stopping = false;
  const stop = askedToStop().then(() => {
    stopping = true;
    return [];
  });
  const closers = new Closers();
  try {
    const children = await Promise.race([start(options, closers, output), stop]);
    for (const child of children) void reportEnd(child, () => stopping, output);
    await stop;
  } catch (error) {
    // Ctrl-C reaches the children too, and so fails whichever was starting.
    if (!stopping) throw error;
  } finally {
    stopping = true;
    // A later Ctrl-C ends it at once. npm repeats the first one, which must not count.
    setTimeout(() => void askedToStop().then(() => process.exit(EXIT_FAILED)), 1000).unref();
    await closers.close();
  }
  // An exporter may still be retrying a collector that is away.
  process.exit();
}

async function start(options: DevOptions, closers: Closers, output: Output): Promise<Child[]> {
  const folder = closers.add(await DataFolder.claim(options.data));
  const port = await freePort(options.port);
  const url = `http://${LOOPBACK}:${port}`;
  const credentials = folder.credentials();
  const loading = options.split ? undefined : loadServices();
  const { nats, postgres, restate } = await startServers(folder, closers);
  const endpointPort = await reservePort();
  const endpointUrl = `http://${LOOPBACK}:${endpointPort}`;

  const env: Environment = {
    PENSTOCK_LOG_LEVEL: 'warn',
    PENSTOCK_PUBLIC_URL: url,
    ...process.env,
    // Each service keeps its own name and role.
    OTEL_SERVICE_NAME: undefined,
    PENSTOCK_EXECUTOR_ROLE: undefined,
    PENSTOCK_TLS_CERT_FILE: undefined,
    PENSTOCK_TLS_KEY_FILE: undefined,
    PENSTOCK_HOST: LOOPBACK,
    PENSTOCK_PORT: String(port),
    PENSTOCK_REGISTRY_URL: url,
    PENSTOCK_OBSERVABILITY_URL: url,
    PENSTOCK_HITL_URL: url,
    PENSTOCK_NOTIFIER_URL: url,
    PENSTOCK_DATABASE_URL: postgres.url,
    PENSTOCK_NATS_URL: nats.url,
    PENSTOCK_RESTATE_INGRESS_URL: restate.ingressUrl,
    PENSTOCK_RESTATE_ADMIN_URL: restate.adminUrl,
    PENSTOCK_RESTATE_IDENTITY_KEYS: restate.identityKey,
    PENSTOCK_ENDPOINT_PORT: String(endpointPort),
    PENSTOCK_ENDPOINT_URL: endpointUrl,
    PENSTOCK_SERVICE_KEY: credentials.serviceKey,
    PENSTOCK_OPERATOR_KEY: credentials.operatorKey,
    PENSTOCK_ENCRYPTION_KEY: credentials.encryptionKey,
  };
  const split = options.split ? await startSplit({ port, env, folder, closers }) : undefined;
  if (loading) closers.add(await hostServices(await loading, env));
  await waitUntil('Penstock', () => isReady(url));

  const { apiKey, workerKey, hasExample } = await seed(url, credentials, {
    examples: !options.empty,
  });
  folder.saveCredentials({ ...credentials, apiKey, workerKey });
  const server = { url, key: workerKey };
  const worker = await startDevWorker({ ...options, server, folder, closers });
  folder.announceReady({
    url,
    organization: DEMO,
    apiKey,
    operatorKey: credentials.operatorKey,
    databaseUrl: postgres.url,
    natsUrl: nats.url,
    restate: { ingressUrl: restate.ingressUrl, adminUrl: restate.adminUrl, endpointUrl },
    urls: split?.urls,
  });
  const hasFeatures = existsSync(options.features);
  output.lines(banner({ url, apiKey, hasExample, hasFeatures, devFile: folder.path('dev.json') }));
  return [
    nats.child,
    postgres.child,
    restate.child,
    ...(split?.children ?? []),
    ...(worker ? [worker] : []),
  ];
}

/** They start together. If one fails, the others are still waited for, so that they are stopped. */
async function startServers(folder: DataFolder, closers: Closers) {
  const starting = [startNats(folder), startPostgres(folder), startRestate(folder)] as const;
  for (const result of await Promise.allSettled(starting)) {
    if (result.status === 'fulfilled') closers.add(result.value);
  }
  const [nats, postgres, restate] = await Promise.all(starting);
  return { nats, postgres, restate };
}

async function freePort(wanted: number): Promise<number> {
  if (wanted === 0) return reservePort();
  if (await isPortFree(wanted)) return wanted;
  throw new CliError(`Port ${wanted} is taken. Choose another with --port.`, EXIT_FAILED);
}

/** Nothing is restarted, so that stopping a part shows how the rest behaves without it. */
async function reportEnd(child: Child, isStopping: () => boolean, output: Output): Promise<void> {
  await child.ended;
  if (!isStopping()) {
    output.complain(`${child.failure().message}\nRestart penstock dev to bring it back.`);
  }
}
