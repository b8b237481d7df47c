import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { DataFolder } from './data-folder';
import { LOOPBACK, reservePort } from './ports';
import { Child } from './processes/child';
import { NATS, requireInstallation, type Installation } from './programs/locate';

/** Starts a private nats-server with JetStream on loopback. */
export async function startNats(folder: DataFolder, options: { port?: number } = {}) {
  const installation = requireInstallation(NATS);
  const port = options.port ?? (await reservePort());
  const token = folder.credentials().natsToken;
  // In a file, since a command line is there for every user to read.
  folder.write('nats.conf', natsConfig(token, installation));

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

export function natsConfig(token: string, { version }: Pick<Installation, 'version'>): string {
  const [major, minor] = version;
  return [
    `authorization { token: "${token}" }`,
    'jetstream {',
    // By default NATS takes a part of the room that is free as it starts, and does not load a stream
    // whose limit is above that. The stream's own limit is what bounds the folder.
    '  max_file_store: 1TB',
    // What it has acknowledged is then on disk. NATS 2.9 has no such setting, and refuses it.
    ...(major > 2 || minor >= 10 ? ['  sync_interval: always'] : []),
    '}\n',
  ].join('\n');
}
