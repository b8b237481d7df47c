import type { LoopSettings } from '@penstock/graph';
import { printJson, type Json } from '@penstock/json';
import type { RecentRuns } from './recent-runs';

// What the registry, the executor and workers agree on about proposals.

/** Starts the key of the schedule that a `loop` sets. It starts a cycle, and not its pipeline. */
export const CYCLE_SCHEDULE_PREFIX = 'cycle:';

/** What whoever approves a proposal must hold. */
export const PROPOSAL_PERMISSION = 'pipeline:write';

/** A chat shows this much in one message. The review's page has all of it. */
const LONGEST_DIFF = 2500;

/** The paragraph of a review's message that stands for the change. */
export function changeInMessage(diff: string): string {
  return diff.length > LONGEST_DIFF
    ? 'The change is too long for this message. Open the review to read it.'
    : diff.trimEnd();
}

/** A graph as the one file that a proposer sees, and that a review's diff is of. */
export function printDefinition(definition: Json): string {
  return `${printJson(definition, 2)}\n`;
}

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
