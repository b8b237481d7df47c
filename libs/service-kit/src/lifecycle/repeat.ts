import { isUnavailable } from '@penstock/api/errors';
import type { Logger } from '../telemetry/log';

/** An outage this short, as when everything starts together, is not worth a line in the log. */
const QUIET_OUTAGE_MS = 5000;

/** A loop that has found nothing to do for a while pauses for this long, until it is needed. */
export const IDLE_PAUSE_MS = 3000;
const IDLE_AFTER_MS = 8000;

export interface Loop {
  /** Cuts the current or next pause short. */
  wake(): void;
  /** Says that there is going to be work, so that an idle loop is back at its usual pace. */
  nudge(): void;
  /** Waits for the round under way. */
  close(): Promise<void>;
}

export interface RepeatOptions {
  /** Completes "Could not …" in the log. */
  task: string;
  log: Logger;
  pauseMs: number;
  /** The pause after a failure, if it differs. */
  retryMs?: number;
}

/**
 * What a round says of the next. `now` skips the pause, and `never` ends the loop. `idle` says that
 * there was nothing to do, and that this process wakes or nudges the loop when it makes work for it.
 * The slow rounds of an idle loop are only for what another replica has left behind.
 */
export type NextRound = 'now' | 'later' | 'idle' | 'never';

/**
 * Runs background work until it is closed. A round that fails is tried again without limit, and a
 * streak of failures is logged once.
 */
export function repeat(
  { task, log, pauseMs, retryMs = pauseMs }: RepeatOptions,
  round: (closing: AbortSignal) => Promise<NextRound>,
): Loop {
  const closing = new AbortController();
  let woken = false;
  let endPause: (() => void) | undefined;
  let busyAt = performance.now();
  let isIdle = false;

  function wake(): void {
    woken = true;
    endPause?.();
  }

  function nudge(): void {
    busyAt = performance.now();
    if (isIdle) wake();
  }

  function pause(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, ms);
      endPause = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }

  async function run(): Promise<void> {
    let failingSince: number | undefined;
    let reported = false;
    while (!closing.signal.aborted) {
      if (woken) busyAt = performance.now();
      [woken, isIdle] = [false, false];
      try {
        const next = await round(closing.signal);
        if (reported) log.info(`Can ${task} again`);
        failingSince = undefined;
        reported = false;
        if (next === 'never') return;
        if (next !== 'idle') busyAt = performance.now();
        isIdle = performance.now() - busyAt > IDLE_AFTER_MS;
        if (next !== 'now' && !woken) {
          await pause(isIdle ? Math.max(pauseMs, IDLE_PAUSE_MS) : pauseMs);
        }
      } catch (error) {
        if (closing.signal.aborted) return;
        failingSince ??= performance.now();
        const isBrief = isUnavailable(error) && performance.now() - failingSince < QUIET_OUTAGE_MS;
        if (!reported && !isBrief) {
          log.warn({ err: error }, `Could not ${task}, and will keep trying`);
          reported = true;
        }
        await pause(retryMs);
      }
    }
  }

  // Deferred, so that a constructor can start a loop that uses its own fields.
  const done = Promise.resolve().then(run);
  return {
    wake,
    nudge,
    close() {
      closing.abort();
      wake();
      return done;
    },
  };
}
