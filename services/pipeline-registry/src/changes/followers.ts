import { LRUCache } from 'lru-cache';

/** How long a poll is held if nothing changes. Its follower chooses between these. */
const HOLD_MS = { least: 250, most: 3000 };
/** The longest that a change waits for a follower that is slow or gone. */
const CATCH_UP_MS = 200;

/** The replicas of other services that poll this replica for changes. */
export class Followers {
  private readonly revisions = new LRUCache<string, bigint>({
    max: 10_000,
    ttl: HOLD_MS.most + 500,
  });
  private readonly heldPolls = new Set<() => void>();
  private readonly heldChanges = new Set<() => void>();

  /** Notes where a follower stands. Resolves with whether a change came while its poll was held. */
  hold(follower: string, revision: bigint, waitMs = 0): Promise<boolean> {
    this.revisions.set(follower, revision);
    for (const check of this.heldChanges) check();
    const holdMs = Math.min(Math.max(waitMs, HOLD_MS.least), HOLD_MS.most);
    return waitIn(this.heldPolls, holdMs, () => true);
  }

  /** No change has to wait for a follower that has hung up. */
  forget(follower: string): void {
    this.revisions.delete(follower);
    for (const check of this.heldChanges) check();
  }

  endHeldPolls(): void {
    for (const release of this.heldPolls) release();
  }

  /**
   * Ends the held polls, and waits a moment for their followers to take a revision in. A caller who
   * saves a graph and then calls the gate therefore meets the new one, as a rule.
   */
  async notify(revision: bigint): Promise<void> {
    this.endHeldPolls();
    const haveCaughtUp = () => [...this.revisions.values()].every((theirs) => theirs >= revision);
    if (!haveCaughtUp()) await waitIn(this.heldChanges, CATCH_UP_MS, haveCaughtUp);
  }
}

/**
 * Joins some waiters until one call finds it done, or the time is up. Resolves with which it was.
 */
function waitIn(waiters: Set<() => void>, ms: number, isDone: () => boolean): Promise<boolean> {
  return new Promise((resolve) => {
    const end = (done: boolean) => {
      clearTimeout(timer);
      waiters.delete(check);
      resolve(done);
    };
    const check = () => {
      if (isDone()) end(true);
    };
    const timer = setTimeout(end, ms, false);
    waiters.add(check);
  });
}
