import type { LoopSettings } from '@penstock/graph';
import { printJson, type Json } from '@penstock/json';
import type { RecentRuns } from './recent-runs';

// What the registry, the executor and workers agree on about proposals.

/** Starts the key of the schedule that a `loop` sets. It starts a cycle, and not its pipeline. */
export const CYCLE_SCHEDULE_PREFIX = 'cycle:';

/** Before a role's name, this tells it from a pipeline with the same name. */
export const ROLE_PREFIX = 'role:';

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

/** How a graph, a scenario or a role stands as a round begins. Journals hold this shape. */
export interface EntityStanding extends RecentRuns {
  id: string;
  version: number;
  loop: LoopSettings;
  /** Set for a graph. */
  definitionJson?: string;
  /** Set for a graph: whether callers ask it as a gate. */
  gate?: boolean;
  /** The path of a role's file, or of one of a scenario's. */
  file?: string;
  isRole?: true;
  /** Set if a pipeline proposes. */
  proposerFile?: string;
}
