import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

/** Process ids are reused, so a process is known by its id and its start time together. */
export interface ProcessIdentity {
  pid: number;
  started: string;
}

/** Gives `undefined` for a process that has ended, even if its parent has not yet noticed. */
export function identityOf(pid: number): ProcessIdentity | undefined {
  const { state, started } = process.platform === 'linux' ? fromProc(pid) : fromPs(pid);
  return started && !state?.startsWith('Z') ? { pid, started } : undefined;
}

export function isRunning({ pid, started }: ProcessIdentity): boolean {
  return identityOf(pid)?.started === started;
}

function fromProc(pid: number): { state?: string; started?: string } {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, 'utf8')
      .replace(/^.*\) /s, '')
      .split(' ');
    const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
    return { state: fields[0], started: `${boot}/${fields[19]}` };
  } catch {
    return {};
  }
}

function fromPs(pid: number): { state?: string; started?: string } {
  const { stdout } = spawnSync('ps', ['-o', 'stat=,lstart=', '-p', String(pid)], {
    encoding: 'utf8',
  });
  const [state, ...time] = stdout.trim().split(/\s+/);
  return { state, started: time.join(' ') };
}
