import type { ConcurrencyDocument } from '@penstock/api';

/** The settings of a pipeline that decide what runs. */
export interface Switches {
  key?: string;
  trigger?: string;
  enabled?: boolean;
  gate?: boolean | null;
  concurrency?: ConcurrencyDocument | null;
}

/** A change to what is in force, in a form that can wait for a review. Stored rows hold this shape. */
export type Edit =
  | { kind: 'switches'; pipelineId: string; switches: Switches }
  /** The candidate with this number is to become the next version, or to run as a shadow and a canary. */
  | { kind: 'promotion' | 'trial'; pipelineId: string; number: number }
  | { kind: 'deletion'; pipelineId: string }
  /** Tests need no review, but wait with the edits that they may depend on. */
  | { kind: 'tests'; pipelineId: string; testsJson: string }
  /** Null deletes it. */
  | { kind: 'variable'; name: string; value: string | null };

/** Whether an edit promotes a candidate, or starts its trial. */
export function isCandidateEdit(edit: Edit): edit is Extract<Edit, { number: number }> {
  return 'number' in edit;
}
