import { Shares } from './shares';

const MIB = 1024 * 1024;

/** A payload takes many times its size while it is at work: as text, parsed, and in its record. */
const BYTES_AT_WORK = 32 * MIB;
const MOST_WAITING = 256;
/** A call is refused at once if the first in its tenant's line has waited this long. */
const SOON_MS = 2000;
const LONGEST_WAIT_MS = 20_000;

interface Waiter {
  bytes: number;
  since: number;
  settle: (isGranted: boolean) => void;
}

/** Bounds the bytes of the large calls that are at work. The others wait, with their bodies unread. */
export class Reservations {
  private readonly bytes = new Shares(BYTES_AT_WORK);
  private readonly places = new Shares(MOST_WAITING);
  private readonly lines = new Map<string, Set<Waiter>>();

  /** Resolves to whether the bytes were granted. If they were, they must be released. */
  async reserve(tenant: string, bytes: number, callerGone: () => AbortSignal): Promise<boolean> {
    const [first] = this.lines.get(tenant) ?? [];
    if (!first && this.bytes.hasRoom(tenant, bytes)) {
      this.bytes.add(tenant, bytes);
      return true;
    }
    const isBehind = first && performance.now() - first.since >= SOON_MS;
    if (isBehind || !this.places.hasRoom(tenant, 1) || callerGone().aborted) return false;
    return this.wait(tenant, bytes, callerGone());
  }

  release(tenant: string, bytes: number): void {
    this.bytes.add(tenant, -bytes);
    this.grant();
  }

  private wait(tenant: string, bytes: number, callerGone: AbortSignal): Promise<boolean> {
    const line = this.lines.get(tenant) ?? new Set();
    this.lines.set(tenant, line);
    this.places.add(tenant, 1);
    return new Promise((resolve) => {
      const settle = (isGranted: boolean) => {
        clearTimeout(timer);
        callerGone.removeEventListener('abort', giveUp);
        this.places.add(tenant, -1);
        line.delete(waiter);
        // A tenant that has been served goes to the back.
        if (isGranted || line.size === 0) this.lines.delete(tenant);
        if (line.size > 0) this.lines.set(tenant, line);
        resolve(isGranted);
      };
      const giveUp = () => {
        settle(false);
        this.grant();
      };
      const waiter = { bytes, since: performance.now(), settle };
      const timer = setTimeout(giveUp, LONGEST_WAIT_MS);
      callerGone.addEventListener('abort', giveUp);
      line.add(waiter);
    });
  }

  private grant(): void {
    for (const [tenant, [first]] of this.lines) {
      if (!first || !this.bytes.hasRoom(tenant, first.bytes)) continue;
      this.bytes.add(tenant, first.bytes);
      first.settle(true);
    }
  }
}
