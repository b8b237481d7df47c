import { setImmediate as nextTurn } from 'node:timers/promises';

/** A tenant's calls are started for this long before the next tenant's are. */
const QUANTUM_MS = 0.5;

/** Calls are started for about as long as the rest of the event loop took, but within these bounds. */
const SLICE_MS = { shortest: 2, longest: 8 };

/**
 * After a call that has held the event loop this long, its tenant is suspended for half as long, if
 * other tenants are active. Their work takes many turns of the loop, and would otherwise wait
 * behind such a call in each.
 */
const LONG_CALL_MS = 20;
const OTHERS_ACTIVE_MS = 2000;

interface Queue {
  tenant: string;
  calls: { since: number; laterMs: number; start: (waitedMs: number) => void }[];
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
  private readonly suspended = new Map<string, Queue>();
  private latest = { tenant: '', at: -Infinity };
  /** When a tenant other than the latest last came. */
  private otherAt = -Infinity;
  private isDraining = false;
  private hasAccepted = false;
  /** Set during a slice. */
  private afterSlice: (() => void)[] | undefined;

  /**
   * Resolves when a call may start, with how long it has waited. The tenant is charged for all that
   * the call does until it first waits for I/O, and for the `laterMs` that it is expected to take
   * after that. While other tenants are active, `laterMs` also shortens the slice, which keeps the
   * event loop's later turns short for them.
   */
  wait(tenant: string, laterMs = 0): Promise<number> {
    return new Promise((start) => {
      const since = performance.now();
      if (tenant !== this.latest.tenant) this.otherAt = this.latest.at;
      this.latest = { tenant, at: since };
      let queue = this.queueOf(tenant);
      if (!queue) this.queues.set(tenant, (queue = { tenant, calls: [], debtMs: 0 }));
      queue.calls.push({ since, laterMs, start });
      if (!this.isDraining) void this.drain();
    });
  }

  /** Resolves when the calls that are being started together have all had their turn. */
  endOfTurn(): Promise<void> {
    const { afterSlice } = this;
    return afterSlice ? new Promise((resume) => afterSlice.push(resume)) : nextTurn();
  }

  /** How long the first of a tenant's calls has waited. */
  delayOf(tenant: string): number {
    const since = this.queueOf(tenant)?.calls[0]?.since;
    return since === undefined ? 0 : performance.now() - since;
  }

  /**
   * Makes the next slice a single call. Node accepts one connection in each turn of the event loop,
   * so a probe that connects behind two hundred others would otherwise wait for as many slices.
   */
  noteConnection(): void {
    this.hasAccepted = true;
  }

  private async drain(): Promise<void> {
    this.isDraining = true;
    let now = performance.now();
    while (this.queues.size > 0) {
      await nextTurn();
      const elsewhereMs = performance.now() - now;
      now += elsewhereMs;
      const sliceMs = Math.min(Math.max(elsewhereMs, SLICE_MS.shortest), SLICE_MS.longest);
      let until = now + (this.hasAccepted ? 0 : sliceMs);
      this.hasAccepted = false;
      this.afterSlice = [];
      for (let queue; now <= until && (queue = this.next());) {
        const call = queue.calls.shift();
        if (queue.calls.length === 0) this.queues.delete(queue.tenant);
        call?.start(now - call.since);
        await microtasksDone();
        const tookMs = performance.now() - now;
        queue.debtMs += tookMs + (call?.laterMs ?? 0);
        now += tookMs;
        const areOthersActive = now - this.otherAt < OTHERS_ACTIVE_MS;
        if (!areOthersActive) continue;
        until -= call?.laterMs ?? 0;
        if (tookMs > LONG_CALL_MS) this.suspend(queue.tenant, tookMs / 2);
      }
      for (const resume of this.afterSlice) resume();
      this.afterSlice = undefined;
    }
    this.isDraining = false;
  }

  private queueOf(tenant: string): Queue | undefined {
    return this.queues.get(tenant) ?? this.suspended.get(tenant);
  }

  private suspend(tenant: string, ms: number): void {
    const queue = this.queues.get(tenant) ?? { tenant, calls: [], debtMs: 0 };
    queue.debtMs = 0;
    this.queues.delete(tenant);
    this.suspended.set(tenant, queue);
    setTimeout(() => {
      this.suspended.delete(tenant);
      if (queue.calls.length === 0) return;
      this.queues.set(tenant, queue);
      if (!this.isDraining) void this.drain();
    }, ms);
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
