import { once } from 'node:events';
import { chownSync, copyFileSync, existsSync, statSync } from 'node:fs';
import http from 'node:http';
import { join } from 'node:path';
import { Child, DataFolder, startPostgres } from '@penstock/local-stack';
import { Closers } from '@penstock/service-kit';
import { Client, escapeIdentifier, escapeLiteral } from 'pg';
import type { Launch, Placement } from './container';
import { forward } from './forward';
import type { PodTemplate } from './manifests';
import { startPgBouncer } from './pgbouncer';
import { WORKSPACE } from './workspace';

export interface Running {
  /** Nothing, where the test's own process stands in. */
  child?: Child;
  /** The server behind a stand-in. */
  server?: Child;
  close(): Promise<void>;
}

/** Starts a container's program, told only which of loopback's addresses is its pod's. */
export function run(
  template: PodTemplate,
  launch: Launch,
  placement: Placement,
): Promise<Running> | Running {
  const { name, address, folder } = placement;
  if (template.name === 'postgres') return standInForPostgres(launch, placement);
  if (template.name === 'jaeger') return standInForJaeger(template, address);

  const [program = '', ...args] = launch.command;
  if (program === 'nats-server') {
    args.push('--addr', address);
    if (template.owner.spec?.replicas !== 1) args.push('--cluster', `nats://${address}:6222`);
  }
  const child = new Child(program, args, {
    name,
    ...launch.user,
    // The worker's image adds its features folder there.
    cwd: template.name === 'worker' ? join(WORKSPACE.folder, 'pipelines') : WORKSPACE.image,
    env: {
      ...launch.env,
      PENSTOCK_HOST: address,
      RESTATE_BIND_IP: address,
      // In place of `restatectl provision`.
      ...(name === 'restate-0' && { RESTATE_AUTO_PROVISION: 'true' }),
    },
    logFile: join(folder, 'log'),
    timeoutMs: (template.spec.terminationGracePeriodSeconds ?? 30) * 1000,
  });
  return { child, close: () => child.close() };
}

/**
 * A real Postgres, set up as the image's entry point would from the same variables and `-c`s. A test
 * that gives it `PGBOUNCER_POOL_SIZE` gets PgBouncer in front of it, in transaction mode.
 */
async function standInForPostgres(launch: Launch, placement: Placement): Promise<Running> {
  const closers = new Closers();
  const data = await DataFolder.claim(join(placement.folder, 'data'));
  closers.add(data);
  if (!existsSync(data.path('postgres'))) await initialize(data, launch);

  const postgres = closers.add(await startPostgres(data));
  const { POSTGRES_PASSWORD: password = '', PGBOUNCER_POOL_SIZE: size } = launch.env;
  const direct = Object.assign(new URL(postgres.url), { password }).href;
  const { url } = size
    ? closers.add(await startPgBouncer(direct, { mode: 'transaction', size: Number(size) }))
    : postgres;
  // It lets in no other address.
  const target = { host: '127.0.0.1', localAddress: '127.0.0.1', port: Number(new URL(url).port) };
  closers.add(await forward({ host: placement.address, port: 5432 }, async () => target));
  return { server: postgres.child, close: () => closers.close() };
}

async function initialize(data: DataFolder, { env, command }: Launch): Promise<void> {
  const first = await startPostgres(data);
  const { POSTGRES_USER = '', POSTGRES_PASSWORD = '', POSTGRES_DB = '' } = env;
  const client = new Client(first.url);
  await client.connect();
  await client.query(`create database ${escapeIdentifier(POSTGRES_DB)}`);
  await client.query(
    `alter role ${escapeIdentifier(POSTGRES_USER)} password ${escapeLiteral(POSTGRES_PASSWORD)}`,
  );
  for (const [name = '', value = ''] of command
    .filter((word) => word !== '-c')
    .map((word) => word.split('='))) {
    await client.query(`alter system set ${escapeIdentifier(name)} = ${escapeLiteral(value)}`);
  }
  await client.end();
  await first.close();
  if (command.includes('ssl=on')) giveCertificate(data.path('postgres'));
}

/** Postgres looks for one in its own folder, and takes only a key that is its own user's. */
function giveCertificate(folder: string): void {
  const { uid, gid } = statSync(folder);
  for (const kind of ['crt', 'key']) {
    copyFileSync(join(WORKSPACE.tls, `tls.${kind}`), join(folder, `server.${kind}`));
    chownSync(join(folder, `server.${kind}`), uid, gid);
  }
}

/** There is no Jaeger to install. This says yes to everything, on each of its ports. */
async function standInForJaeger({ container }: PodTemplate, address: string): Promise<Running> {
  const closers = new Closers();
  for (const { containerPort } of container.ports ?? []) {
    const server = http.createServer((request, response) =>
      request.resume().on('end', () => response.end()),
    );
    await once(server.listen(containerPort, address), 'listening');
    closers.add({ close: () => server.close().closeAllConnections() });
  }
  return closers;
}
