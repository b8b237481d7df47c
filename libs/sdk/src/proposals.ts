import type { RecentRuns } from '@penstock/api/recent-runs';

/** What a proposer's `run` is given. */
export interface ProposerBrief extends RecentRuns {
  entity: { kind: 'graph' | 'scenario'; id: string; version: number };
  /** A graph's definition, or the text files of a scenario's feature. */
  files: { path: string; content: string }[];
  /** `loop.goal`: the measure that is to be improved. */
  goal?: { measure: string; direction: string };
  /** `loop.instructions` of `penstock.yaml`, and of the graph or scenario. */
  instructions: { brain: string; entity: string };
}

/** What a proposer gives, unless it gives `null` for nothing. */
export interface ProposerAnswer {
  /** One line. */
  summary: string;
  /** What it expects of the change, and why. */
  hypothesis: string;
  /** Each changed or new file, whole. */
  files: { path: string; content: string }[];
}
