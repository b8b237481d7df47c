import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import type { DataFolder } from './data-folder';
import { StackError } from './errors';
import { LOOPBACK, reservePort } from './ports';
import { Child, waitUntil, type ChildOptions } from './processes/child';
import { identityOf } from './processes/identity';
import {
  installationsOf,
  POSTGRES,
  requireInstallation,
  type Installation,
} from './programs/locate';

const USER = 'penstock';
const NOBODY = 65_534;

/** Starts a private Postgres on loopback, creating its cluster the first time. */
export async function startPostgres(folder: DataFolder, options: { port?: number } = {}) {
  const password = folder.credentials().postgresPassword;
  const cluster = folder.path('postgres');
  if (!fs.existsSync(cluster)) await createCluster(folder, password);
  const installation = installationFor(cluster);
  const port = options.port ?? (await reservePort());

  const logFile = folder.path('logs', 'postgres.log');
  const logged = (text: string) => fs.readFileSync(logFile, 'utf8').includes(text);
  const settings = [`port=${port}`, `listen_addresses=${LOOPBACK}`, 'unix_socket_directories='];
  const launch = () => {
    removeStaleLock(cluster);
    return runAsOwner(installation, 'postgres', [cluster], {
      args: ([data = '']) => ['-D', data, ...settings.flatMap((each) => ['-c', each])],
      options: { name: 'postgres', logFile, stopSignal: 'SIGINT', pidStore: folder },
    });
  };

  let child = launch();
  await waitUntil('Postgres', async () => {
    try {
      await child.ready(async () => logged('ready to accept connections'));
      return true;
    } catch (error) {
      // The backends of a server that was killed take a moment to notice.
      if (!logged('is still in use')) throw error;
      child = launch();
      return false;
    }
  });
  const url = `postgres://${USER}:${password}@${LOOPBACK}:${port}/postgres`;
  return { child, url, close: () => child.close() };
}

/** The cluster gets its final name only when it is whole. */
async function createCluster(folder: DataFolder, password: string): Promise<void> {
  const installation = requireInstallation(POSTGRES);
  const draft = folder.path('postgres.new');
  const passwordFile = folder.path('postgres.password');
  fs.rmSync(draft, { recursive: true, force: true });
  fs.mkdirSync(draft, { mode: 0o700 });
  folder.write('postgres.password', password);

  const settings = [`--username=${USER}`, '--auth=scram-sha-256', '--encoding=UTF8', '--no-locale'];
  const initdb = runAsOwner(installation, 'initdb', [draft, passwordFile], {
    args: ([data = '', file]) => ['-D', data, `--pwfile=${file}`, ...settings],
    options: { name: 'initdb', logFile: folder.path('logs', 'initdb.log') },
  });
  const outcome = await initdb.ended;
  fs.rmSync(passwordFile);
  if (outcome !== 'exit code 0') throw initdb.failure();
  fs.renameSync(draft, folder.path('postgres'));
}

function installationFor(cluster: string): Installation {
  const major = Number(fs.readFileSync(join(cluster, 'PG_VERSION'), 'utf8'));
  const found = installationsOf(POSTGRES).find(({ version }) => version[0] === major);
  if (found) return found;
  throw new StackError(
    `${cluster} needs Postgres ${major}, which is not installed. Install it beside any other version, or choose another folder with --data.`,
  );
}

/** Postgres would take a killed server that no parent has reaped for a live one. */
function removeStaleLock(cluster: string): void {
  const lock = join(cluster, 'postmaster.pid');
  if (!fs.existsSync(lock)) return;
  const pid = Number.parseInt(fs.readFileSync(lock, 'utf8'), 10);
  if (fs.existsSync(`/proc/${pid}`) && !identityOf(pid)) fs.rmSync(lock);
}

/**
 * Postgres refuses to run as root, so root runs it as another user. That user may be unable to
 * cross the folders above the data, such as /root, so it gets each path as a descriptor that is
 * already open.
 */
function runAsOwner(
  { folder, env }: Installation,
  program: string,
  paths: string[],
  { args, options }: { args: (paths: string[]) => string[]; options: ChildOptions },
): Child {
  const command = join(folder, program);
  if (process.getuid?.() !== 0) return new Child(command, args(paths), { ...options, env });

  const owner = { uid: idOfPostgres('-u'), gid: idOfPostgres('-g') };
  const files = paths.map((path) => {
    if (fs.statSync(path).uid !== owner.uid) {
      spawnSync('chown', ['-R', `${owner.uid}:${owner.gid}`, path]);
    }
    return fs.openSync(path, 'r');
  });
  const reachable =
    process.platform === 'linux' ? paths.map((_, index) => `/proc/self/fd/${3 + index}`) : paths;
  const child = new Child(command, args(reachable), { ...options, ...owner, env, files, cwd: '/' });
  for (const file of files) fs.closeSync(file);
  return child;
}

function idOfPostgres(flag: '-u' | '-g'): number {
  return Number(spawnSync('id', [flag, 'postgres'], { encoding: 'utf8' }).stdout) || NOBODY;
}
