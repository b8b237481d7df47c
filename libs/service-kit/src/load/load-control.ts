import { Code } from '@connectrpc/connect';
import { ApiError, OVERLOADED } from '@penstock/api/errors';
import { LRUCache } from 'lru-cache';
import type { Caller } from '../auth/call';
import { Reservations } from './reservations';
import { FairScheduler } from './scheduler';
import { Shares } from './shares';

const KIB = 1024;

/** A body over this size is large. It is read only once its bytes have been reserved. */
export const LARGE_BODY_BYTES = 64 * KIB;

/** The memory of the calls that are open, whether they wait for their turn or for I/O. */
const OPEN_BYTES = 192 * KIB * KIB;
/** What a call is taken to cost, and how many times over it holds a small body. */
const CALL = { bytes: 12 * KIB, copiesOfBody: 4 };

/** The calls that have not had their turn yet. */
const MOST_UNSTARTED = 4096;
/**
 * A burst may queue for a moment. Once a tenant's queue is both this long and this late, it is kept
 * to this length, for as long as the tenant goes on sending more than is served.
 */
const QUEUE = { length: 256, delayMs: 250 };
const OVERLOAD_LASTS_MS = 1000;
const LONGEST_WAIT_MS = 5000;

/** Whose share a call comes out of. */
export interface Tenant {
  name: string;
  kind: Caller['kind'];
}

interface Abandonment {
  signal: () => AbortSignal;
  isAbandoned: () => boolean;
}

/** Penstock's own services try again after UNAVAILABLE, and would pass any other error on. */
export function overloaded(kind: Tenant['kind']): ApiError {
  const isService = kind === 'service';
  const message = isService
    ? 'This replica has more calls than it can serve soon. Try again.'
    : 'The organization has more calls than this replica can serve soon. Try again.';
  const code = isService ? Code.Unavailable : Code.ResourceExhausted;
  return new ApiError(code, message, { reason: OVERLOADED });
}

/**
 * Admission control for one process. What it admits is bounded in count, bytes and waiting time, and
 * is shared fairly among tenants. The bounds are of memory and time, so they fit any machine.
 */
export class LoadControl {
  readonly open = new Shares(OPEN_BYTES);
  readonly unstarted = new Shares(MOST_UNSTARTED);
  readonly scheduler = new FairScheduler();
  readonly reservations = new Reservations();

  private readonly overloading = new LRUCache<string, number>({ max: 1000 });

  isFull(tenant: string): boolean {
    if (!this.unstarted.hasRoom(tenant, 1) || !this.open.hasRoom(tenant, CALL.bytes)) return true;
    // Calls whose bodies are still on their way count too, since a whole turn's come together.
    if (this.unstarted.heldBy(tenant) < QUEUE.length) return false;
    const now = performance.now();
    const wasOverloading = now < (this.overloading.get(tenant) ?? 0);
    if (!wasOverloading && this.scheduler.delayOf(tenant) < QUEUE.delayMs) return false;
    this.overloading.set(tenant, now + OVERLOAD_LASTS_MS);
    return true;
  }
}

/** One call's hold on its tenant's share, from before its body is read until its reply has left. */
export class Ticket {
  private openBytes = 0;
  private reservedBytes = 0;
  private isStarted = false;

  /** Throws if the tenant has no room for another call. */
  constructor(
    private readonly control: LoadControl,
    private readonly tenant: Tenant,
    private readonly caller: Abandonment,
  ) {
    if (control.isFull(tenant.name)) throw overloaded(tenant.kind);
    control.unstarted.add(tenant.name, 1);
    this.hold(CALL.bytes);
  }

  /** Waits until the call may be at work as a large one. A call reserves only once. */
  async reserve(bytes: number): Promise<void> {
    if (this.reservedBytes > 0) return;
    const { name, kind } = this.tenant;
    if (!(await this.control.reservations.reserve(name, bytes, this.caller.signal))) {
      throw overloaded(kind);
    }
    this.reservedBytes = bytes;
  }

  /** Waits for the call's turn on the event loop. Its body has been read, and has this size. */
  async start(bodyBytes: number): Promise<void> {
    const { control, tenant } = this;
    if (this.reservedBytes > bodyBytes) {
      control.reservations.release(tenant.name, this.reservedBytes - bodyBytes);
      this.reservedBytes = bodyBytes;
    } else if (this.reservedBytes === 0) {
      const bytes = CALL.copiesOfBody * bodyBytes;
      if (!control.open.hasRoom(tenant.name, bytes)) throw overloaded(tenant.kind);
      this.hold(bytes);
    }
    const waitedMs = await control.scheduler.wait(tenant.name);
    this.leaveQueue();
    if (this.caller.isAbandoned()) throw new ApiError(Code.Canceled, 'The call was cancelled.');
    if (waitedMs > LONGEST_WAIT_MS) throw overloaded(tenant.kind);
  }

  close(): void {
    this.leaveQueue();
    this.hold(-this.openBytes);
    if (this.reservedBytes > 0) {
      this.control.reservations.release(this.tenant.name, this.reservedBytes);
    }
  }

  private hold(bytes: number): void {
    this.openBytes += bytes;
    this.control.open.add(this.tenant.name, bytes);
  }

  private leaveQueue(): void {
    if (!this.isStarted) this.control.unstarted.add(this.tenant.name, -1);
    this.isStarted = true;
  }
}
