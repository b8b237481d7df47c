import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import {
  Child,
  DataFolder,
  ensureIdentity,
  reservePort,
  type DevFile,
} from '@penstock/local-stack';
import { Client } from 'pg';
import { writeFiles, type Files } from './features';
import { cleanEnv, COMMAND, scratchFolder } from './paths';
import { TestWorker } from './workers';

/** What a test can do with any stack, whether it started that stack or shares it with others. */
export abstract class BaseStack {
  /** A scratch folder, which is removed when this is closed. */
  readonly folder = scratchFolder();
  /** The processes that were started beside the stack. They end when this is closed. */
  protected readonly extras: { close(): Promise<void> }[] = [];

  abstract get dev(): DevFile;

  /** Is told of each organization that a test creates, if it cleans up after them. */
  noteOrganization?(organization: { id: string; name: string }): void;

  /** The folder in which `penstock dev` runs. */
  protected abstract get home(): string;

  /** The settings that `penstock dev` was started with. */
  protected abstract get env(): Record<string, string>;

  get data(): DataFolder {
    return new DataFolder(join(this.home, '.penstock'));
  }

  /** All that it has printed since its last start. */
  get output(): string {
    return readFileSync(join(this.home, 'output.log'), 'utf8');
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
        ...this.env,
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

  protected async closeExtras(): Promise<void> {
    await Promise.all(this.extras.splice(0).map((extra) => extra.close()));
  }

  async close(): Promise<void> {
    await this.closeExtras();
    rmSync(this.folder, { recursive: true, force: true });
  }
}

export function portOf(url = ''): number {
  return Number(new URL(url).port);
}
