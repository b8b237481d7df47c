import type { LoopSettings } from '@penstock/graph';
import type { RecentRuns } from './recent-runs';

// What the registry, the executor and workers agree on about proposals.

/** Starts the key of the schedule that a `loop` sets. It starts a cycle, and not its pipeline. */
export const CYCLE_SCHEDULE_PREFIX = 'cycle:';

/** What whoever approves a proposal must hold. */
export const PROPOSAL_PERMISSION = 'pipeline:write';

/** How a graph or a scenario stands as a round begins. Journals hold this shape. */
export interface EntityStanding extends RecentRuns {
  id: string;
  version: number;
  loop: LoopSettings;
  /** A graph's. */
  definitionJson?: string;
  /** A graph's: whether callers ask it as a gate. */
  gate?: boolean;
  /** A scenario's: the path of one of its files. */
  file?: string;
  /** Set if a pipeline proposes. */
  proposerFile?: string;
}
