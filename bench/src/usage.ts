import { readFileSync } from 'node:fs';
import { treeOf, type Stack } from '@penstock/test-harness';

// What a stack's processes use, from Linux's /proc. Elsewhere, all of it reads as nothing.

const MS_PER_TICK = 10;

function read(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

function byProcess({ dev }: Stack, measure: (pid: number) => number): Record<string, number> {
  // All the others descend from this one.
  const totalOf = (name: string, pid: number) =>
    (name === 'dev' ? [pid] : treeOf(pid)).reduce((sum, each) => sum + measure(each), 0);
  return Object.fromEntries(
    Object.entries(dev.pids).map(([name, pid]) => [name, totalOf(name, pid)]),
  );
}

/** With that of the children which have ended. */
export function processorMs(stack: Stack): Record<string, number> {
  const { user, system } = process.cpuUsage();
  const services = byProcess(stack, (pid) => {
    const ticks = read(pid, 'stat')
      .replace(/^.*\) /, '')
      .split(' ')
      .slice(11, 15);
    return MS_PER_TICK * ticks.reduce((sum, each) => sum + Number(each), 0);
  });
  // This process is the partner, the trace collector and, but for h2load, the caller.
  return { ...services, bench: (user + system) / 1000 };
}

/** Now or, with `VmHWM`, at its highest. */
export function residentMb(pid: number, figure = 'VmRSS'): number {
  const [, kilobytes = 0] = new RegExp(`${figure}:\\s+(\\d+)`).exec(read(pid, 'status')) ?? [];
  return Math.round((Number(kilobytes) * 1024) / 1e6);
}

/** What each process has used since `before`, for each of so many runs. */
export function msEach(stack: Stack, before: Record<string, number>, runs: number) {
  const used = Object.entries(processorMs(stack)).map(
    ([name, ms]) => [name, (ms - (before[name] ?? 0)) / runs] as const,
  );
  return Object.fromEntries(used);
}
