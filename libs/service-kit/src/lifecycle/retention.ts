import type { Directory } from '../clients/directory';
import { repeat, type Loop, type RepeatOptions } from './repeat';

const SWEEP_INTERVAL_MS = 5 * 60_000;

/**
 * Sweeps at start, every five minutes, and when woken. `days` is each organization's retention, by
 * its id.
 */
export function repeatSweep(
  options: Pick<RepeatOptions, 'task' | 'log'>,
  directory: Directory,
  sweep: (days: Record<string, number>, closing: AbortSignal) => Promise<void>,
): Loop {
  return repeat({ ...options, pauseMs: SWEEP_INTERVAL_MS, retryMs: 2000 }, async (closing) => {
    const { days } = await directory.ask(undefined, (registry, call) =>
      registry.listRetentions({}, call),
    );
    await sweep(days, closing);
    return 'later';
  });
}
