import type { RunStore } from '../../runs/store/run-store';

/** At most this many are queued at a time. The reconciler's regular rounds find the rest. */
const MOST_QUEUED = 500;

/**
 * The code runs that Restate may have paused or killed, of which it tells nobody: one that has just
 * failed an attempt, and the children of one that has been stopped.
 */
export class RecheckQueue {
  private runs = new Set<string>();
  private parents = new Set<string>();
  private ripe = { ids: [] as string[], parentIds: [] as string[] };

  constructor(runStore: RunStore, onQueued: () => void) {
    runStore.on('committed', ({ changed }) => {
      for (const { id, status, spec } of changed) {
        if (!spec.code || this.runs.size + this.parents.size >= MOST_QUEUED) continue;
        if (status === 'RETRYING') this.runs.add(id);
        if (status === 'KILLED' || status === 'CANCELLED') this.parents.add(id);
      }
      if (this.runs.size + this.parents.size > 0) onQueued();
    });
  }

  /**
   * Gives the runs that were queued before the previous call, so that Restate has had time to act.
   */
  take() {
    const { ripe } = this;
    this.ripe = { ids: [...this.runs], parentIds: [...this.parents] };
    [this.runs, this.parents] = [new Set(), new Set()];
    return ripe;
  }
}
