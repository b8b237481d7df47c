import { setImmediate as nextTurn } from 'node:timers/promises';

/** A tenant's calls are started for this long before the next tenant's are. */
const QUANTUM_MS = 0.5;

/** Calls are started for about as long as the rest of the event loop took, but within these bounds. */
const SLICE_MS = { shortest: 2, longest: 10 };

interface Queue {
  tenant: string;
  calls: { since: number; start: (waitedMs: number) => void }[];
  /** The time that its calls have taken and that it has not yet waited for. */
  debtMs: number;
}

/**
 * Shares the event loop among tenants, by the time that their calls take (deficit round robin).
 * Calls are started a few milliseconds' worth at a time, so that those which have to wait do so
 * here, where they can be counted and put in order, and not unseen in the sockets.
 */
export class FairScheduler {
  /** Those with calls that wait. The first is next. */
  private readonly queues = new Map<string, Queue>();
  private isDraining = false;

  /**
   * Resolves when a call may start, with how long it has waited. The tenant is charged for all that
   * the call does until it first waits for I/O.
   */
  wait(tenant: string): Promise<number> {
    return new Promise((start) => {
      let queue = this.queues.get(tenant);
      if (!queue) this.queues.set(tenant, (queue = { tenant, calls: [], debtMs: 0 }));
      queue.calls.push({ since: performance.now(), start });
      if (!this.isDraining) void this.drain();
    });
  }

  /** Whether this many of a tenant's calls wait, and the first of them has done so for this long. */
  isBehind(tenant: string, limit: { calls: number; waitedMs: number }): boolean {
    const calls = this.queues.get(tenant)?.calls;
    if (!calls?.[0] || calls.length < limit.calls) return false;
    return performance.now() - calls[0].since >= limit.waitedMs;
  }

  private async drain(): Promise<void> {
    this.isDraining = true;
    let now = performance.now();
    while (this.queues.size > 0) {
      await nextTurn();
      const elsewhereMs = performance.now() - now;
      now += elsewhereMs;
      const until = now + Math.min(Math.max(elsewhereMs, SLICE_MS.shortest), SLICE_MS.longest);
      for (let queue; now < until && (queue = this.next());) {
        const call = queue.calls.shift();
        if (queue.calls.length === 0) this.queues.delete(queue.tenant);
        call?.start(now - call.since);
        await microtasksDone();
        const tookMs = performance.now() - now;
        queue.debtMs += tookMs;
        now += tookMs;
      }
    }
    this.isDraining = false;
  }

  private next(): Queue | undefined {
    // A queue that is put last is met again by this same loop.
    for (const queue of this.queues.values()) {
      if (this.queues.size === 1) queue.debtMs = 0;
      if (queue.debtMs < QUANTUM_MS) return queue;
      queue.debtMs -= QUANTUM_MS;
      this.queues.delete(queue.tenant);
      this.queues.set(queue.tenant, queue);
    }
    return undefined;
  }
}

/** Node runs a tick that a microtask asks for only when no microtask is left. */
function microtasksDone(): Promise<void> {
  return new Promise((resolve) => process.nextTick(resolve));
}
