import { tmpdir } from 'node:os';
import { LRUCache } from 'lru-cache';
import { Checkout, type Holder } from './checkout';
import { createFolder } from './folders';

/** Longer than any step. A turn that waits for longer, or has moved to another replica, loses its files here. */
const IDLE_MS = 20 * 60_000;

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

/** For work that takes only one step. */
export async function inNewCheckout<T>(
  holder: Holder,
  work: (checkout: Checkout) => Promise<T>,
): Promise<T> {
  const checkout = await createCheckout();
  try {
    return await checkout.hold(holder, () => work(checkout));
  } finally {
    await checkout.remove().catch(() => {});
  }
}

async function createCheckout(): Promise<Checkout> {
  return Checkout.create(await createFolder(tmpdir()));
}
