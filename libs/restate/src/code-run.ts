import { hash } from 'node:crypto';

// What the executor and workers agree on. All of it lies in journals, so none of it may change.

/** Holds a `CodeRunIdentity`, on an invocation that the executor starts. */
export const RUN_HEADER = 'penstock-run';

/** Holds the caller's run id, on an invocation that a run starts. */
export const PARENT_HEADER = 'penstock-parent';

/** In the metadata of a failure, says that the handler threw it and how that is classed. */
export const ERROR_CLASS_KEY = 'penstock-error-class';

/** In the metadata of a `TerminalError` of Penstock's own, the class that its run is to end with. */
export const FAILURE_KEY = 'penstock-failure';

/** What a code run knows of itself. */
export interface CodeRunIdentity {
  id: string;
  definitionHash: string;
  /** Of the run's own span. */
  traceparent: string;
  /** The trace's other headers, where the run's caller sent them. */
  tracestate?: string | undefined;
  baggage?: string | undefined;
  loopLaunched: boolean;
  /** Its code reads long integers as bigints, and passes on every number with all its digits. */
  hasExactNumbers?: true;
  /** Set if it goes on from another run's failure: `forced` if a person has accepted the hazards. */
  replay?: 'plain' | 'forced' | undefined;
  /** Set if it redacts values. All that it writes to Restate is then sealed. */
  redactPaths?: string[] | undefined;
}

/** A step's span is written when the step is over, and its requests name it before that. */
export function stepSpanId(runId: string, index: number): string {
  return hash('sha256', `${runId}/${index}`).slice(0, 16);
}

/** The signal that wakes a waiting step. Unlike an awakeable's id, an edit cannot shift it. */
export function stepSignal(index: number): string {
  return `penstock-step-${index}`;
}
