import { setTimeout as sleep } from 'node:timers/promises';

const TIMEOUT_MS = Number(process.env.TEST_PATIENCE_MS ?? 60_000);

/** Repeats a check until it stops throwing, and gives its result. */
export async function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  const giveUpAt = performance.now() + TIMEOUT_MS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (performance.now() > giveUpAt) throw error;
      await sleep(50);
    }
  }
}
