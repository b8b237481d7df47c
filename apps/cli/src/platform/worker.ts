import { resolve } from 'node:path';
// A worker has no database and no bus, and starts sooner without their libraries.
import { readConfig, setting, type Environment } from '@penstock/service-kit/config/config';
import { Closers } from '@penstock/service-kit/lifecycle/closers';
import { listen } from '@penstock/service-kit/server/listener';
import { Worker } from '@penstock/worker';
import { z } from 'zod';
import { CliError } from '../failures';
import { readText } from '../input/files';
import { findServer } from '../server';
import { explained } from './explained';
import { askedToStop } from './signals';

const DEFAULT_PORT = 7402;

export interface WorkerCommand {
  features: string;
  /** `penstock dev` has started it. */
  local?: boolean;
}

export function readWorkerLogLevel(env: Environment): string {
  return readConfig(env, { PENSTOCK_LOG_LEVEL: setting.logLevel() }).PENSTOCK_LOG_LEVEL;
}

export const worker = explained(runWorker);

async function runWorker({ features, local }: WorkerCommand): Promise<void> {
  const stop = askedToStop();
  const config = readConfig(process.env, {
    PENSTOCK_WORKER_URL: setting.origin().optional(),
    PENSTOCK_WORKER_PORT: setting.integer(1, 65_535).optional(),
    PENSTOCK_WORKER_HEALTH_PORT: setting.integer(1, 65_535).optional(),
    PENSTOCK_HOST: z.string().optional(),
  });
  const {
    PENSTOCK_WORKER_URL: url,
    PENSTOCK_HOST: host,
    PENSTOCK_WORKER_HEALTH_PORT: healthPort,
  } = config;
  const closers = new Closers();
  try {
    const started = closers.add(
      await Worker.start({
        folder: resolve(features),
        ...(await readKeys()),
        logging: { level: readWorkerLogLevel(process.env), isPlain: local ?? process.stderr.isTTY },
        url,
        host,
        port: config.PENSTOCK_WORKER_PORT ?? (url ? DEFAULT_PORT : 0),
        isLocal: local,
      }),
    );
    if (healthPort) {
      closers.add(await serveHealth(started, { host, port: healthPort }));
    }
    await stop;
  } finally {
    await closers.close();
  }
  process.exit();
}

/** The keys in the environment and in the file, or else that of the local stack. */
async function readKeys(): Promise<{ serverUrl: string; keys: string[] }> {
  const { PENSTOCK_API_KEY: given = '', PENSTOCK_API_KEY_FILE: file } = process.env;
  const lines = file ? (await readText(file)).replace(/#.*/g, '') : '';
  const keys = [...new Set(`${given},${lines}`.split(/[\s,]+/).filter(Boolean))];
  if (file && keys.length === 0) throw new CliError(`There is no key in ${file}.`);
  const { url, key } = findServer(false, keys.join());
  return { serverUrl: url, keys: key.split(',') };
}

function serveHealth(started: Worker, address: { host: string | undefined; port: number }) {
  const checks = new Map([
    ['/healthz', () => true],
    ['/readyz', () => started.isReady],
    ['/servingz', () => started.isServing],
  ]);
  return listen(address, (request, response) => {
    const passes = checks.get(request.url ?? '')?.();
    response.writeHead(passes === undefined ? 404 : passes ? 200 : 503).end();
  });
}
