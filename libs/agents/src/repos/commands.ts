import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

/** A test run says what has failed at its end, so that is the part which is kept. */
const LONGEST_OUTPUT = 20_000;
/** A program that has left the command's process group can hold its output open for ever. */
const LAST_OUTPUT_MS = 1000;

/** Runs the command, and kills its whole group once standard input ends, as it does if the worker dies. */
const SUPERVISOR =
  'exec 3<&0; (cat <&3; kill -9 0) >/dev/null 2>&1 & exec sh -c "$0" </dev/null 3<&- 2>&1';

export interface Shell {
  folder: string;
  /** An empty folder, so that no program finds the worker's own settings and logins. */
  home: string;
  signal: AbortSignal;
}

/** Runs a line of the repo's settings. Of the worker's environment it gets only the `PATH`. If a signal ends it, that is its `exitCode`. */
export async function runCommand(line: string, { folder, home, signal }: Shell) {
  const child = spawn('sh', ['-c', SUPERVISOR, line], {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: home, TMPDIR: home, LANG: 'C.UTF-8', CI: 'true' },
    stdio: ['pipe', 'pipe', 'ignore'],
    detached: true,
  });
  let output = '';
  child.stdout
    .setEncoding('utf8')
    .on('data', (text: string) => (output = (output + text).slice(-LONGEST_OUTPUT)));
  const closed = once(child.stdout, 'close');
  try {
    const [code, killedBy] = await once(child, 'exit', { signal });
    return { exitCode: String(code ?? killedBy), output: await rest() };
  } finally {
    child.stdin.destroy();
    child.stdout.destroy();
  }

  async function rest(): Promise<string> {
    child.stdin.destroy();
    await Promise.race([closed, sleep(LAST_OUTPUT_MS, undefined, { ref: false })]);
    return output.toWellFormed();
  }
}
