import type { RecentRuns } from '@penstock/api/recent-runs';

/** What a proposer's `run` is given. */
export interface ProposerBrief extends RecentRuns {
  entity: { kind: 'graph' | 'scenario' | 'role'; id: string; version: number };
  /** A graph's definition, the text files of a scenario's feature, or a role's file. */
  files: { path: string; content: string }[];
  /** `loop.goal`: the measure that is to be improved. */
  goal?: { measure: string; direction: string };
  /** Set for a role. It says what the brief leaves out, which is all that was said in the role's turns. */
  privacy?: { withheld: string[] };
  /** `loop.instructions` of `penstock.yaml`, and of the graph, scenario or role. */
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
