import { setTimeout as sleep } from 'node:timers/promises';
import { isRunning, type ProcessIdentity } from './identity';

const TIMEOUT_MS = 8000;

/**
 * Asks a process to end, and kills it if it does not. A stopped one is continued, so that it can
 * handle the signal.
 */
export async function stopProcess(
  target: ProcessIdentity,
  signal: NodeJS.Signals,
  timeoutMs = TIMEOUT_MS,
): Promise<void> {
  send(target, signal);
  send(target, 'SIGCONT');
  const killAt = performance.now() + timeoutMs;
  while (isRunning(target)) {
    if (performance.now() > killAt) send(target, 'SIGKILL');
    await sleep(20);
  }
}

function send(target: ProcessIdentity, signal: NodeJS.Signals): void {
  try {
    if (isRunning(target)) process.kill(target.pid, signal);
  } catch (error) {
    // It may have ended since the check.
    if (isRunning(target)) throw error;
  }
}
