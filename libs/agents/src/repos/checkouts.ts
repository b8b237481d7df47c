import { readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { Checkout, type Holder } from './checkout';

/** Longer than any step. A turn that waits for longer, or has moved to another replica, loses its files here. */
const IDLE_MS = 20 * 60_000;

const FOLDER_NAME = /^penstock-checkout-(\d+)-/;

/** The checkouts on this replica, by the ids of their turns. */
export class Checkouts {
  private readonly byTurn = new LRUCache<string, Promise<Checkout>>({
    ttl: IDLE_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
    dispose: (checkout) => void checkout.then((each) => each.remove()).catch(() => {}),
  });

  async use<T>(
    turnId: string,
    holder: Holder,
    work: (checkout: Checkout) => Promise<T>,
  ): Promise<T> {
    const creating = this.byTurn.get(turnId) ?? createCheckout();
    this.byTurn.set(turnId, creating);
    const checkout = await creating;
    return checkout.hold(holder, () => work(checkout));
  }

  release(turnId: string): void {
    this.byTurn.delete(turnId);
  }
}

/** First removes the checkouts that processes have left behind as they ended. */
async function createCheckout(): Promise<Checkout> {
  for (const name of await readdir(tmpdir())) {
    const [, pid] = FOLDER_NAME.exec(name) ?? [];
    if (pid && hasEnded(Number(pid))) {
      await rm(join(tmpdir(), name), { recursive: true }).catch(() => {});
    }
  }
  return Checkout.create(join(tmpdir(), `penstock-checkout-${process.pid}-`));
}

function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return Object(error).code === 'ESRCH';
  }
}
