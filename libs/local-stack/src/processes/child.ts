import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { StackError } from '../errors';
import { identityOf, type ProcessIdentity } from './identity';
import { stopProcess } from './stop';

const READY_TIMEOUT_MS = 120_000;

/** However this process exits, short of being killed, it asks its children to end too. */
const exitHooks = new Set<() => void>();
process.once('exit', () => exitHooks.forEach((askToStop) => askToStop()));

export interface ChildOptions extends Pick<SpawnOptions, 'env' | 'uid' | 'gid' | 'cwd'> {
  name: string;
  /** Without this, its output joins ours. */
  logFile?: string;
  /** Open files that it gets as descriptors 3, 4 and so on. */
  files?: number[];
  /** What makes it shut down promptly and cleanly. */
  stopSignal?: NodeJS.Signals;
  /** How long it has to do that before it is killed, if it may need more than a few seconds. */
  timeoutMs?: number;
  /** Records the process as soon as it runs, so that the next start can stop it after a crash. */
  pidStore?: { record(name: string, identity: ProcessIdentity, stopSignal: NodeJS.Signals): void };
}

/** A process that the local stack has started. */
export class Child {
  readonly name: string;
  /** Resolves, with its exit code or signal, once it has ended. */
  readonly ended: Promise<string>;
  private readonly process: ChildProcess;
  private readonly identity: ProcessIdentity | undefined;
  private outcome: string | undefined;

  constructor(
    command: string,
    args: string[],
    private readonly options: ChildOptions,
  ) {
    const {
      name,
      logFile,
      files = [],
      stopSignal = 'SIGTERM',
      timeoutMs: _,
      pidStore,
      ...rest
    } = options;
    const output = logFile === undefined ? 'inherit' : openSync(logFile, 'w', 0o600);
    this.name = name;
    this.process = spawn(command, args, { ...rest, stdio: ['ignore', output, output, ...files] });
    if (output !== 'inherit') closeSync(output);

    this.identity = this.process.pid === undefined ? undefined : identityOf(this.process.pid);
    if (this.identity) pidStore?.record(name, this.identity, stopSignal);
    const askToStop = () => this.process.kill(stopSignal);
    exitHooks.add(askToStop);
    this.ended = new Promise((resolve) => {
      const end = (outcome: string) => {
        exitHooks.delete(askToStop);
        this.outcome = outcome;
        resolve(outcome);
      };
      this.process.once('error', (error) => end(error.message));
      this.process.once('exit', (code, signal) => end(signal ?? `exit code ${code}`));
    });
  }

  /**
   * Waits for a check to pass. If the process ends first, or it never does, the process is stopped.
   */
  async ready(check: () => Promise<boolean>): Promise<void> {
    try {
      await waitUntil(this.name, async () => {
        if (this.outcome !== undefined) throw this.failure();
        return check().catch(() => false);
      });
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  get pid(): number | undefined {
    return this.process.pid;
  }

  failure(): StackError {
    const { logFile } = this.options;
    const lastLines = logFile ? readFileSync(logFile, 'utf8').trim().split('\n').slice(-8) : [];
    return new StackError([`${this.name} ended (${this.outcome}).`, ...lastLines].join('\n'));
  }

  async close(): Promise<void> {
    const { stopSignal = 'SIGTERM', timeoutMs } = this.options;
    if (this.identity) await stopProcess(this.identity, stopSignal, timeoutMs);
    await this.ended;
  }
}

export async function waitUntil(what: string, check: () => Promise<boolean>): Promise<void> {
  const giveUpAt = performance.now() + READY_TIMEOUT_MS;
  while (!(await check())) {
    if (performance.now() > giveUpAt) throw new StackError(`${what} did not become ready.`);
    await sleep(50);
  }
}
