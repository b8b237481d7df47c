import type { Json } from '@penstock/json';
import type { DurableMembers, RunDocument, SubjectDocument } from './run-document';

// These are apart from a run's schema, so that a client which only reads runs need not load Zod.

export const FINAL_STATUSES = ['SUCCEEDED', 'FAILED', 'CANCELLED', 'KILLED'] as const;

export const RUN_STATUSES = [
  'QUEUED',
  'RUNNING',
  'RETRYING',
  'WAITING',
  'PAUSED',
  ...FINAL_STATUSES,
] as const;

/** A search can also tell the failed runs that a rule has rejected from the others. */
export const SEARCH_STATUSES = [...RUN_STATUSES, 'REJECTED', 'ERRORED'] as const;

export const RUN_KINDS = ['GATE', 'TEST', 'DURABLE'] as const;

/** Lists leave test runs out. */
export const LISTED_KINDS = ['GATE', 'DURABLE'] as const;

export const STEP_STATUSES = ['RUNNING', 'RETRYING', 'SUCCEEDED', 'FAILED'] as const;

export const DEAD_LETTER_STATES = ['OPEN', 'REPLAYED', 'DISCARDED'] as const;

export type RunStatusName = (typeof RUN_STATUSES)[number];

export type FinalStatus = (typeof FINAL_STATUSES)[number];

export function isFinal(status: RunStatusName): status is FinalStatus {
  return FINAL_STATUSES.some((final) => final === status);
}

/** Its status, where a rejection has one of its own. */
export function shownStatus({ status, errorClass }: Pick<RunDocument, 'status' | 'errorClass'>) {
  return errorClass === 'rejected' ? 'REJECTED' : status;
}

export type Side = Pick<RunDocument, 'candidate' | 'candidateNumber'>;

/** The registry's number for the definition that a run used. A candidate's number is negative. */
export function versionRunBy({
  version,
  candidate,
  candidateNumber = 0,
}: Side & { version: number | null }): number {
  return candidate ? -candidateNumber : (version ?? 0);
}

/** The number of the candidate that a run is to be replayed on, or 0. */
export function shadowOf({ candidate, candidateNumber = 0 }: Side): number {
  return candidate ? 0 : candidateNumber;
}

export const NOT_DURABLE: DurableMembers = {
  eventId: null,
  parentId: null,
  rootId: null,
  depth: 0,
  rerunOf: null,
  dueAt: null,
  late: false,
  lastFailure: null,
  deadLetter: null,
  children: [],
  reruns: [],
  timeline: [],
  handler: null,
  targetKey: null,
  progress: null,
  summary: null,
  cost: null,
};

/** `keys` is there only if it has members. */
export function subjectDocument(subject: SubjectDocument | undefined): SubjectDocument | null {
  if (!subject) return null;
  const { type, id, keys = {} } = subject;
  return Object.keys(keys).length > 0 ? { type, id, keys } : { type, id };
}

/** What the gate answers when a trigger has no enabled graph. */
export function skippedDocument(input: Json) {
  return { status: 'SKIPPED', output: input } as const;
}
