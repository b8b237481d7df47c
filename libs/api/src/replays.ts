/** Where a replay can be told to begin. A plain replay names neither. */
export const REPLAY_POINTS = ['start', 'failure'] as const;

export type ReplayPoint = (typeof REPLAY_POINTS)[number];

/**
 * Something in a run's past that makes a plain replay unsafe, so that a person has to choose where
 * the replay begins. Stored rows hold this shape.
 */
export type ReplayHazard =
  /** The later step may have undone what an earlier one did, which a replay would take as done. */
  | { kind: 'effect-after-failure'; failedStep: string; laterStep: string }
  /** An undo has failed, so nobody knows whether the effect of its step still stands. */
  | { kind: 'failed-undo'; step: string }
  /** A child that is code stopped part way. It can only be run again from its beginning. */
  | { kind: 'unfinished-code'; pipeline: string }
  /** History lacks a run that would have to be examined. */
  | { kind: 'missing-history' };
