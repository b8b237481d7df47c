import type { Json, JsonObject } from '@penstock/json';

export type StatusEntry = { statusTag: string; name: string; phase?: string; identifier?: Json };

export type EmittedEvent = { eventType: string; payload: Json };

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
  /** Only inside a `for-each`: its id (nested ones joined by "/") and the element's index. */
  within?: { nodeId: string; index: number };
}

export interface RunResult {
  status: 'SUCCEEDED' | 'FAILED';
  output: JsonObject;
  reasons: string[];
  errorClass: string | null;
  statusEntries: StatusEntry[];
  emittedEvents: EmittedEvent[];
  steps: Step[];
}
