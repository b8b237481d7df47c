import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { DataFolder } from './data-folder';
import { LOOPBACK, reservePort } from './ports';
import { Child } from './processes/child';
import { NATS, requireInstallation } from './programs/locate';

/** Starts a private nats-server with JetStream on loopback. */
export async function startNats(folder: DataFolder, options: { port?: number } = {}) {
  const installation = requireInstallation(NATS);
  const port = options.port ?? (await reservePort());
  const token = folder.credentials().natsToken;
  // In a file, since a command line is there for every user to read.
  folder.write('nats.conf', `authorization { token: "${token}" }\n`);

  const logFile = folder.path('logs', 'nats.log');
  const address = ['--addr', LOOPBACK, '--port', String(port)];
  const storage = ['--jetstream', '--store_dir', folder.path('nats')];
  const child = new Child(
    join(installation.folder, NATS.executable),
    ['--config', folder.path('nats.conf'), ...address, ...storage],
    { name: 'nats', env: installation.env, logFile, stopSignal: 'SIGINT', pidStore: folder },
  );
  await child.ready(async () => readFileSync(logFile, 'utf8').includes('Server is ready'));
  return { child, url: `nats://${token}@${LOOPBACK}:${port}`, close: () => child.close() };
}
