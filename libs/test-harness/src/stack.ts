import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Child, startNats, startPostgres, startRestate, type DevFile } from '@penstock/local-stack';
import { BaseStack, portOf } from './base-stack';
import { eventually } from './eventually';
import { writeFiles, type Files } from './features';
import { cleanEnv, COMMAND } from './paths';

const READY = 'Penstock is ready';

export interface StackOptions {
  /** Asks a hook for a stack of the file's own, when no other option does. */
  own?: true;
  split?: boolean;
  examples?: boolean;
  env?: Record<string, string>;
  /** What its own worker serves, for the organization `demo`. */
  features?: Files;
  /** The `penstock.js` of another release, which it runs until it is upgraded. */
  command?: string;
}

/** The built `penstock dev`, on a port and in a folder of its own. */
export class Stack extends BaseStack {
  private running: { child: Child; dev: DevFile } | undefined;

  constructor(private options: StackOptions = {}) {
    super();
    writeFiles(join(this.folder, 'features'), options.features ?? {});
  }

  get dev(): DevFile {
    if (!this.running) throw new Error('The stack is not running');
    return this.running.dev;
  }

  protected get home(): string {
    return this.folder;
  }

  protected get env(): Record<string, string> {
    return this.options.env ?? {};
  }

  /** On a slow machine, a service that starts may warn that it still waits for another. */
  get outputSinceReady(): string {
    return this.output.slice(this.output.indexOf(READY));
  }

  /** Starts it, or starts it again on the same data. `env` adds to the options' for this start. */
  async start(env: Record<string, string> = {}): Promise<this> {
    const { split, examples, command = COMMAND } = this.options;
    const flags = [...(split ? ['--split'] : []), ...(examples ? [] : ['--empty'])];
    const child = new Child(process.execPath, [command, 'dev', '--port', '0', ...flags], {
      name: 'penstock dev',
      // If it were killed while it stops its own children, it would leave them running.
      timeoutMs: 100_000,
      cwd: this.folder,
      env: { ...cleanEnv(), ...this.env, ...env },
      logFile: join(this.folder, 'output.log'),
    });
    await child.ready(async () => this.output.includes(READY));
    const dev = JSON.parse(readFileSync(this.data.path('dev.json'), 'utf8'));
    this.running = { child, dev };
    return this;
  }

  /** Stops another release, and starts this checkout's build on the same data. */
  async upgrade(): Promise<void> {
    await this.stop();
    this.options = { ...this.options, command: COMMAND };
    await this.start();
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

  /** Stops it with SIGTERM, and says how it ended. */
  async stop(): Promise<string | undefined> {
    await this.running?.child.close();
    await this.closeExtras();
    return this.running?.child.ended;
  }

  override async close(): Promise<void> {
    await this.stop();
    await super.close();
  }
}
