import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { StackError } from './errors';
import { identityOf, isRunning, type ProcessIdentity } from './processes/identity';
import { stopProcess } from './processes/stop';

/** Made once for each folder. No credential has a default value. */
export interface Credentials {
  operatorKey: string;
  serviceKey: string;
  encryptionKey: string;
  postgresPassword: string;
  natsToken: string;
  /** The demo organization's owner key, once there is one. */
  apiKey?: string;
  workerKey?: string;
}

/** `dev.json`, which is written each time the stack is ready. */
export interface DevFile {
  url: string;
  organization: string;
  apiKey: string;
  operatorKey: string;
  databaseUrl: string;
  natsUrl: string;
  restate: { ingressUrl: string; adminUrl: string; endpointUrl: string };
  pids: Record<string, number>;
  urls?: Record<string, string>;
}

type ProcessRecords = Record<string, ProcessIdentity & { stopSignal: NodeJS.Signals }>;

const OWNER = 'dev';

/** The folder that holds all of a local stack's state. One stack uses it at a time. */
export class DataFolder {
  private readonly pidStore: ProcessRecords = {};

  constructor(private readonly root: string) {}

  /** Takes the folder, and stops whatever a stack that was killed has left running in it. */
  static async claim(path: string): Promise<DataFolder> {
    const folder = new DataFolder(resolve(path));
    if (mkdirSync(folder.root, { recursive: true, mode: 0o700 })) folder.write('.gitignore', '*\n');
    mkdirSync(folder.path('logs'), { recursive: true, mode: 0o700 });

    const { [OWNER]: owner, ...leftovers } = folder.read<ProcessRecords>('processes.json') ?? {};
    if (owner && isRunning(owner)) {
      throw new StackError(
        `${folder.root} is in use by process ${owner.pid}. Stop it, or choose another folder with --data.`,
      );
    }
    rmSync(folder.path('dev.json'), { force: true });
    // They stay in processes.json until they have ended, in case this process is killed too.
    Object.assign(folder.pidStore, leftovers);
    const self = identityOf(process.pid);
    if (self) folder.record(OWNER, self, 'SIGTERM');
    for (const [name, leftover] of Object.entries(leftovers).toReversed()) {
      await stopProcess(leftover, leftover.stopSignal);
      delete folder.pidStore[name];
    }
    return folder;
  }

  path(...names: string[]): string {
    return join(this.root, ...names);
  }

  record(name: string, identity: ProcessIdentity, stopSignal: NodeJS.Signals): void {
    this.pidStore[name] = { ...identity, stopSignal };
    this.writeJson('processes.json', this.pidStore);
  }

  credentials(): Credentials {
    const stored = this.read<Credentials>('credentials.json');
    if (stored) return stored;
    if (existsSync(this.path('postgres'))) {
      throw new StackError(`${this.path('credentials.json')} is missing, and the data needs it.`);
    }
    const token = () => randomBytes(24).toString('hex');
    return this.saveCredentials({
      operatorKey: token(),
      serviceKey: token(),
      encryptionKey: randomBytes(32).toString('base64'),
      postgresPassword: token(),
      natsToken: token(),
    });
  }

  saveCredentials(credentials: Credentials): Credentials {
    this.writeJson('credentials.json', credentials);
    return credentials;
  }

  announceReady(details: Omit<DevFile, 'pids'>): void {
    const pids = Object.entries(this.pidStore).map(([name, { pid }]) => [name, pid]);
    this.writeJson('dev.json', { ...details, pids: Object.fromEntries(pids) });
  }

  /** Writes a file whole or not at all, for this user's eyes only. */
  write(name: string, text: string): void {
    const draft = this.path(`${name}.new`);
    rmSync(draft, { force: true });
    writeFileSync(draft, text, { mode: 0o600, flush: true });
    renameSync(draft, this.path(name));
  }

  close(): void {
    rmSync(this.path('processes.json'), { force: true });
  }

  private writeJson(name: string, value: object): void {
    this.write(name, `${JSON.stringify(value, undefined, 2)}\n`);
  }

  // oxlint-disable-next-line typescript/no-unnecessary-type-parameters -- only this class writes these files
  private read<T>(name: string): T | undefined {
    const file = this.path(name);
    return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
  }
}
