import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import {
  Child,
  DataFolder,
  ensureIdentity,
  reservePort,
  startNats,
  startPostgres,
  startRestate,
  type DevFile,
} from '@penstock/local-stack';
import { Client } from 'pg';
import { eventually } from './eventually';
import { writeFiles, type Files } from './features';
import { cleanEnv, COMMAND, scratchFolder } from './paths';
import { TestWorker } from './workers';

const READY = 'Penstock is ready';

export interface StackOptions {
  split?: boolean;
  examples?: boolean;
  env?: Record<string, string>;
  /** What its own worker serves, for the organization `demo`. */
  features?: Files;
}

/** The built `penstock dev`, on a port and in a folder of its own. */
export class Stack {
  /** The stack keeps its data in `.penstock` below this. */
  readonly folder = scratchFolder();
  private readonly data = new DataFolder(join(this.folder, '.penstock'));
  private running: { child: Child; dev: DevFile } | undefined;
  private readonly extras: { close(): Promise<void> }[] = [];

  constructor(private readonly options: StackOptions = {}) {
    writeFiles(join(this.folder, 'features'), options.features ?? {});
  }

  get dev(): DevFile {
    if (!this.running) throw new Error('The stack is not running');
    return this.running.dev;
  }

  /** All that it has printed since its last start. */
  get output(): string {
    return readFileSync(join(this.folder, 'output.log'), 'utf8');
  }

  /** On a slow machine, a service that starts may warn that it still waits for another. */
  get outputSinceReady(): string {
    return this.output.slice(this.output.indexOf(READY));
  }

  /** Starts it, or starts it again on the same data. `env` adds to the options' for this start. */
  async start(env: Record<string, string> = {}): Promise<this> {
    const { split, examples } = this.options;
    const flags = [...(split ? ['--split'] : []), ...(examples ? [] : ['--empty'])];
    const child = new Child(process.execPath, [COMMAND, 'dev', '--port', '0', ...flags], {
      name: 'penstock dev',
      // If it were killed while it stops its own children, it would leave them running.
      patienceMs: 100_000,
      cwd: this.folder,
      env: { ...cleanEnv(), ...this.options.env, ...env },
      logFile: join(this.folder, 'output.log'),
    });
    await child.ready(async () => this.output.includes(READY));
    const dev = JSON.parse(readFileSync(this.data.path('dev.json'), 'utf8'));
    this.running = { child, dev };
    return this;
  }

  /**
   * Runs one more `penstock serve` on this stack's Postgres, NATS and Restate. It need not be
   * ready.
   */
  serve(args: string[], env: Record<string, string>): Child {
    const credentials = this.data.credentials();
    const { restate } = this.dev;
    const child = new Child(process.execPath, [COMMAND, 'serve', ...args], {
      name: args.join(' '),
      logFile: join(this.folder, `extra-${this.extras.length}.log`),
      env: {
        ...cleanEnv(),
        ...this.options.env,
        PENSTOCK_HOST: '127.0.0.1',
        PENSTOCK_DATABASE_URL: this.dev.databaseUrl,
        PENSTOCK_NATS_URL: this.dev.natsUrl,
        PENSTOCK_REGISTRY_URL: this.dev.urls?.['pipeline-registry'] ?? this.dev.url,
        PENSTOCK_OBSERVABILITY_URL: this.dev.url,
        PENSTOCK_HITL_URL: this.dev.url,
        PENSTOCK_NOTIFIER_URL: this.dev.url,
        PENSTOCK_PUBLIC_URL: this.dev.url,
        PENSTOCK_RESTATE_INGRESS_URL: restate.ingressUrl,
        PENSTOCK_RESTATE_ADMIN_URL: restate.adminUrl,
        PENSTOCK_RESTATE_IDENTITY_KEYS: ensureIdentity(this.data),
        PENSTOCK_ENDPOINT_URL: restate.endpointUrl,
        PENSTOCK_SERVICE_KEY: credentials.serviceKey,
        PENSTOCK_OPERATOR_KEY: credentials.operatorKey,
        PENSTOCK_ENCRYPTION_KEY: credentials.encryptionKey,
        ...env,
      },
    });
    this.extras.push(child);
    return child;
  }

  /** Writes a features folder of its own, which goes with the stack. */
  features(files: Files): string {
    const folder = mkdtempSync(join(this.folder, 'features-'));
    writeFiles(folder, files);
    return folder;
  }

  /** Runs one more `penstock worker`. It need not be serving. */
  addWorker({ apiKey }: { apiKey: string }, features: string, env = {}): TestWorker {
    const logFile = join(this.folder, `extra-${this.extras.length}.log`);
    const worker = new TestWorker({ url: this.dev.url, apiKey, features, logFile, env });
    this.extras.push(worker);
    return worker;
  }

  /** Signals one of the processes in `dev.json`. */
  signal(name: string, signal: NodeJS.Signals): void {
    const pid = this.dev.pids[name];
    if (!pid) throw new Error(`The stack has no process named ${name}`);
    process.kill(pid, signal);
  }

  /** `kill -9` for the named processes, or for all. */
  async kill(names = Object.keys(this.dev.pids)): Promise<void> {
    for (const name of names) this.signal(name, 'SIGKILL');
    if (names.includes('dev')) await this.running?.child.ended;
  }

  /** Starts a killed part again at its old address, under the others. It can be killed again. */
  async revive(name: 'postgres' | 'nats' | 'restate' | 'runner'): Promise<void> {
    const { databaseUrl, natsUrl, restate, urls, pids } = this.dev;
    const start = {
      postgres: () => startPostgres(this.data, { port: portOf(databaseUrl) }),
      nats: () => startNats(this.data, { port: portOf(natsUrl) }),
      restate: () =>
        startRestate(this.data, {
          ingress: portOf(restate.ingressUrl),
          admin: portOf(restate.adminUrl),
        }),
      runner: () =>
        this.addRunner({ port: portOf(urls?.runner), endpointPort: portOf(restate.endpointUrl) }),
    }[name];
    // A killed process holds its ports until its last thread has left the disk.
    await eventually(() => assert.throws(() => process.kill(pids[name] ?? Number.NaN, 0)));
    const { child } = await start();
    this.extras.push(child);
    pids[name] = child.pid ?? 0;
  }

  /** Starts one more runner, and waits until it is ready. Restate calls only the first. */
  async addRunner({
    port,
    endpointPort,
    env,
  }: { port?: number; endpointPort?: number; env?: Record<string, string> } = {}) {
    const url = `http://127.0.0.1:${port ?? (await reservePort())}`;
    const child = this.serve(['executor', '--role', 'runner'], {
      PENSTOCK_PORT: String(portOf(url)),
      PENSTOCK_ENDPOINT_PORT: String(endpointPort ?? (await reservePort())),
      ...env,
    });
    await child.ready(async () => (await fetch(`${url}/readyz`)).ok);
    return { child, url };
  }

  /** Asks Restate's admin port. */
  async restate(method: string, path: string, body?: object): Promise<string> {
    const headers = { 'content-type': 'application/json', accept: 'application/json' };
    const response = await fetch(this.dev.restate.adminUrl + path, {
      method,
      headers,
      body: body && JSON.stringify(body),
    });
    return response.text();
  }

  async sql<Row extends object>(text: string, values: unknown[] = []): Promise<Row[]> {
    const client = new Client(this.dev.databaseUrl);
    await client.connect();
    try {
      return (await client.query<Row>(text, values)).rows;
    } finally {
      await client.end();
    }
  }

  /** Stops it with SIGTERM, and says how it ended. */
  async stop(): Promise<string | undefined> {
    await this.running?.child.close();
    await Promise.all(this.extras.splice(0).map((extra) => extra.close()));
    return this.running?.child.ended;
  }

  async close(): Promise<void> {
    await this.stop();
    rmSync(this.folder, { recursive: true, force: true });
  }
}

function portOf(url = ''): number {
  return Number(new URL(url).port);
}
