import { fork, type ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import { CONNECTION, type Answer, type HostApi, type HostOptions } from '../protocol';

/** Beside this file once it is built, in `dist/`. */
const PROGRAM = new URL('./worker-host.js', import.meta.url);

const PERMISSION_FLAG = process.allowedNodeEnvironmentFlags.has('--permission')
  ? '--permission'
  : '--experimental-permission';

const CONFINED = { env: {}, execArgv: [PERMISSION_FLAG, '--allow-fs-read=*', '--no-warnings'] };

/** The process ended before it answered, or was ended for not answering. */
export class HostEnded extends Error {}

type Result<Name extends keyof HostApi> = Awaited<ReturnType<HostApi[Name]>>;

/**
 * The process that holds one build's code. In a process of its own, that code can hang, exit or
 * leak, and a reload leaves nothing of it behind.
 */
export class HostProcess {
  readonly ended: Promise<void>;
  private readonly child: ChildProcess;
  private readonly waiting = new Map<number, (answer: Answer | HostEnded) => void>();
  private questions = 0;
  private end: HostEnded | undefined;

  /** What the code prints goes to standard error, so that a command's own output stays whole. */
  constructor(options: HostOptions) {
    this.child = fork(PROGRAM, [JSON.stringify(options)], {
      serialization: 'advanced',
      stdio: ['ignore', 2, 2, 'ipc'],
      ...(options.isConfined && CONFINED),
    });
    this.child.on('message', (answer: Answer) => this.waiting.get(answer?.id)?.(answer));
    this.ended = new Promise((resolve) => {
      const finish = (cause: string) => {
        const end = (this.end ??= new HostEnded(cause));
        for (const settle of this.waiting.values()) settle(end);
        resolve();
      };
      this.child.on('error', ({ message }) => finish(message));
      this.child.once('exit', (code, signal) =>
        finish(`ended its process (${signal ?? `exit code ${code}`})`),
      );
    });
  }

  get hasEnded(): boolean {
    return this.end !== undefined;
  }

  /** If there is no answer within `patienceMs`, the process is killed. */
  ask<Name extends keyof HostApi>(
    name: Name,
    args: Parameters<HostApi[Name]>,
    timeoutMs?: number,
  ): Promise<Result<Name>> {
    if (this.end) return Promise.reject(this.end);
    const id = this.questions++;
    const giveUp = () => this.kill(`did not finish within ${Math.ceil((timeoutMs ?? 0) / 1000)} s`);
    const timer = timeoutMs === undefined ? undefined : setTimeout(giveUp, timeoutMs);
    return new Promise((resolve, reject) => {
      this.waiting.set(id, (answer) => {
        clearTimeout(timer);
        this.waiting.delete(id);
        if (answer instanceof HostEnded) reject(answer);
        else if (answer.error) reject(new Error(answer.error));
        // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- `HostApi` types both ends
        else resolve(answer.value as Result<Name>);
      });
      this.child.send({ id, name, args }, () => {});
    });
  }

  pass(socket: Socket): void {
    this.child.send(CONNECTION, socket, (error) => error && socket.destroy());
  }

  kill(cause = 'was stopped'): void {
    this.end ??= new HostEnded(cause);
    this.child.kill('SIGKILL');
  }
}
