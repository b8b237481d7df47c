import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { Partners } from './partners';

const PENSTOCK = resolve('dist/penstock.js');

export interface Platform {
  url: string;
  /** Where the orders service keeps its orders. */
  databaseUrl: string;
  /** Runs a `penstock` command, and gives what it printed. */
  penstock(line: string | string[], stdin?: string): Promise<string>;
  close(): unknown;
}

function commandIn(options: { cwd?: string; env?: NodeJS.ProcessEnv }): Platform['penstock'] {
  return async (line, stdin = '') => {
    const words = Array.isArray(line) ? line : line.split(' ');
    const running = promisify(execFile)(process.execPath, [PENSTOCK, ...words], options);
    running.child.stdin?.end(stdin);
    return (await running).stdout;
  };
}

/** The installation in `PENSTOCK_URL`, with an owner's key in `PENSTOCK_API_KEY`. */
export function installedPlatform(databaseUrl: string): Platform {
  const url = process.env.PENSTOCK_URL;
  if (!url) throw new Error('ORDERS_DATABASE_URL is set, and so PENSTOCK_URL must be too.');
  return { url, databaseUrl, penstock: commandIn({}), close() {} };
}

/** A `penstock dev` of the example's own, whose graphs may call the partners on loopback. */
export async function startPlatform(partners: Partners): Promise<Platform> {
  const cwd = mkdtempSync(join(tmpdir(), 'penstock-orders-'));
  // Without the two that would point the command at another Penstock.
  const env = {
    ...process.env,
    PENSTOCK_URL: '',
    PENSTOCK_API_KEY: '',
    PENSTOCK_EGRESS_ALLOW: partners.host,
  };
  const args = [PENSTOCK, 'dev', '--empty', '--port', '0'];
  const dev = spawn(process.execPath, args, { cwd, env, stdio: ['ignore', 'ignore', 'inherit'] });
  const ended = once(dev, 'exit');
  const devFile = join(cwd, '.penstock/dev.json');
  while (!existsSync(devFile)) {
    if (dev.exitCode !== null) throw new Error('penstock dev did not start');
    await sleep(100);
  }

  const { url, databaseUrl }: { url: string; databaseUrl: string } = JSON.parse(
    readFileSync(devFile, 'utf8'),
  );
  return {
    url,
    databaseUrl,
    penstock: commandIn({ cwd, env }),
    async close() {
      dev.kill();
      await ended;
      rmSync(cwd, { recursive: true, force: true });
    },
  };
}

/** What the organization sets up once, with the commands that its people would type. */
export async function setUp(
  platform: Pick<Platform, 'penstock'>,
  partners: Partners,
): Promise<{ apiKey: string }> {
  const { host, client } = partners;
  await platform.penstock(`secret set erp-client --host ${host}`, client.secret);
  await platform.penstock(
    `connection set erp --base-url http://${host} --rate 5/s --auth oauth2 --secret erp-client ` +
      `--token-url http://${host}/oauth/token --client-id ${client.id}`,
  );
  await platform.penstock(`connection set warehouse --base-url http://${host}`);
  const applying = platform.penstock(['apply', resolve('examples/orders/pipelines'), '--json']);
  const { changes } = JSON.parse(await applying);
  partners.subscriber = changes.find(({ kind }: { kind: string }) => kind === 'webhook');
  return JSON.parse(await platform.penstock('key create --role caller --json'));
}
