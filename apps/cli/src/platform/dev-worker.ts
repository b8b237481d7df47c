import { resolve } from 'node:path';
import { Child, LOOPBACK, reservePort, waitUntil, type DataFolder } from '@penstock/local-stack';
import type { Closers } from '@penstock/service-kit';
import { Worker } from '@penstock/worker';
import type { Server } from '../server';
import { isReady, SERVICE_TIMEOUT_MS } from './split';
import { readWorkerLogLevel } from './worker';

interface Options {
  features: string;
  split?: boolean | undefined;
  server: Server;
  folder: DataFolder;
  closers: Closers;
}

/** Starts the local stack's worker, and waits until it serves. With `split`, gives its process. */
export async function startDevWorker({ features, split, server, folder, closers }: Options) {
  if (!split) {
    const logging = { level: readWorkerLogLevel(process.env), isPlain: true };
    const address = { host: LOOPBACK, port: 0, isLocal: true };
    const worker = closers.add(
      await Worker.start({
        folder: resolve(features),
        serverUrl: server.url,
        keys: [server.key],
        logging,
        ...address,
      }),
    );
    await waitUntil('The worker', async () => worker.isServing);
    return undefined;
  }

  const healthPort = await reservePort();
  const child = new Child(
    process.execPath,
    [process.argv[1] ?? '', 'worker', '--local', '--features', features],
    {
      name: 'worker',
      pidStore: folder,
      timeoutMs: SERVICE_TIMEOUT_MS,
      // The worker gets its API key, and none of the services' credentials.
      env: {
        ...process.env,
        PENSTOCK_URL: server.url,
        PENSTOCK_API_KEY: server.key,
        PENSTOCK_API_KEY_FILE: undefined,
        PENSTOCK_HOST: LOOPBACK,
        PENSTOCK_WORKER_URL: undefined,
        PENSTOCK_WORKER_PORT: undefined,
        PENSTOCK_WORKER_HEALTH_PORT: String(healthPort),
      },
    },
  );
  await closers.add(child).ready(() => isReady(`http://${LOOPBACK}:${healthPort}`, '/servingz'));
  return child;
}
