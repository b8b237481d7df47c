import { rmSync } from 'node:fs';
import { DataFolder, startNats, startPostgres } from '@penstock/local-stack';
import { Closers, createContext, type Environment } from '@penstock/service-kit';
import { scratchFolder } from './paths';

/** A real Postgres and NATS with no services, for testing one part of a service in this process. */
export async function startBackends() {
  const closers = new Closers();
  const path = scratchFolder();
  closers.add({ close: () => rmSync(path, { recursive: true, force: true }) });
  const folder = await DataFolder.claim(path);
  const postgres = closers.add(await startPostgres(folder));
  const nats = closers.add(await startNats(folder));
  const env = {
    PENSTOCK_DATABASE_URL: postgres.url,
    PENSTOCK_NATS_URL: nats.url,
    PENSTOCK_SERVICE_KEY: folder.credentials().serviceKey,
    PENSTOCK_HOST: '127.0.0.1',
    PENSTOCK_PORT: '0',
    PENSTOCK_LOG_LEVEL: 'silent',
  };
  return {
    env,
    /**
     * What a service would be given. Whatever is added to its closers is closed with the backends.
     */
    context: (more: Environment = {}) => createContext('test', { ...env, ...more }, { closers }),
    close: () => closers.close(),
  };
}
