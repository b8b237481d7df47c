import { repeat, type Loop } from '../lifecycle/repeat';
import type { ServiceContext } from '../server/service';
import type { Job, Queue } from './queue';

const PAUSE_MS = 500;
const COUNT_EVERY_MS = 2000;
const COUNT_EMPTY_EVERY_MS = 10_000;

/** Handles a queue's jobs as they come due, and reports how many wait as a backlog. */
export function workOn(
  queue: Queue,
  { name: service, log, metrics }: ServiceContext,
  task: string,
  handle: (job: Job) => Promise<void>,
): Loop {
  let [countedAt, mayHaveJobs] = [-Infinity, false];
  return repeat({ task, log, pauseMs: PAUSE_MS }, async () => {
    if (!queue.database.isOpen) return 'later';
    // Counted first, since the jobs pile up just when handling them throws.
    if (performance.now() - countedAt >= (mayHaveJobs ? COUNT_EVERY_MS : COUNT_EMPTY_EVERY_MS)) {
      const size = await queue.size();
      metrics.backlog.set({ service, backlog: queue.name }, size);
      [countedAt, mayHaveJobs] = [performance.now(), size > 0];
    }
    const hadJobs = mayHaveJobs;
    // This stays if the handling throws.
    mayHaveJobs = true;
    if ((await queue.work(handle)) > 0) return 'now';
    mayHaveJobs = hadJobs;
    return hadJobs ? 'later' : 'idle';
  });
}
