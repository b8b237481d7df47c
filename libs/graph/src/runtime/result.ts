import type { Json, JsonObject } from '@penstock/json';

export type StatusEntry = { statusTag: string; name: string; phase?: string; identifier?: Json };

export type EmittedEvent = { eventType: string; payload: Json };

/** A rule that the data breaks. Only an error rejects the run. */
export type RuleViolation = {
  code: string;
  /** Null if the rule names none. */
  field: string | null;
  message: string;
  severity: 'error' | 'warning';
};

export interface Step {
  nodeId: string;
  type: string;
  status: 'SUCCEEDED' | 'FAILED';
  /** The node's answer, whether or not an edge takes it. Null if its failure ended the graph. */
  branch: string | null;
  /** What this node produced. */
  output: Json;
  error: string | null;
  logs: string[];
  durationMs: number;
  /**
   * Only in a nested graph: the id of the node around it (nested ones joined by "/"), and the index of
   * its element or branch.
   */
  within?: { nodeId: string; index: number };
}

export interface RunResult {
  status: 'SUCCEEDED' | 'FAILED';
  output: JsonObject;
  reasons: string[];
  violations: RuleViolation[];
  errorClass: string | null;
  statusEntries: StatusEntry[];
  emittedEvents: EmittedEvent[];
  steps: Step[];
}
