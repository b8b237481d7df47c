import { chmodSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Child, requireInstallation, reservePort } from '@penstock/local-stack';
import { pathOf, PGBOUNCER } from './tools';
import { WORKSPACE } from './workspace';

const NOBODY = 65_534;

export interface Pooling {
  mode: 'session' | 'transaction';
  /** How many connections it makes to Postgres. */
  size: number;
}

/** Puts PgBouncer before a Postgres. Its other settings are the defaults, so it is as strict as it comes. */
export async function startPgBouncer(databaseUrl: string, { mode, size }: Pooling) {
  const url = new URL(databaseUrl);
  const folder = mkdtempSync(join(WORKSPACE.folder, 'pgbouncer-'));
  const [config, users, logFile] = [
    join(folder, 'config'),
    join(folder, 'users'),
    join(folder, 'log'),
  ];
  const port = await reservePort();
  chmodSync(folder, 0o755);
  writeFileSync(users, `"${url.username}" "${decodeURIComponent(url.password)}"\n`);
  writeFileSync(
    config,
    `[databases]
* = host=${url.hostname} port=${url.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = ${users}
max_client_conn = 1000
pool_mode = ${mode}
default_pool_size = ${size}
`,
  );
  const child = new Child(pathOf(PGBOUNCER), [config], {
    name: 'pgbouncer',
    env: requireInstallation(PGBOUNCER).env,
    logFile,
    stopSignal: 'SIGKILL',
    // It refuses to run as root.
    ...(process.getuid?.() === 0 && { uid: NOBODY, gid: NOBODY }),
  });
  await child.ready(async () => readFileSync(logFile, 'utf8').includes('process up'));
  url.port = String(port);
  return { url: url.href, close: () => child.close() };
}
