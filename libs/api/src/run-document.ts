import type { EmittedEvent, StatusEntry, Step } from '@penstock/graph';
import type { Json } from '@penstock/json';

export const FINAL_STATUSES = ['SUCCEEDED', 'FAILED', 'CANCELLED', 'KILLED'] as const;

export const RUN_STATUSES = [
  'QUEUED',
  'RUNNING',
  'RETRYING',
  'WAITING',
  'PAUSED',
  ...FINAL_STATUSES,
] as const;

export const RUN_KINDS = ['GATE', 'TEST', 'DURABLE'] as const;

export const STEP_STATUSES = ['RUNNING', 'RETRYING', 'SUCCEEDED', 'FAILED'] as const;

export const DEAD_LETTER_STATES = ['OPEN', 'REPLAYED', 'DISCARDED'] as const;

export type RunStatusName = (typeof RUN_STATUSES)[number];

export type FinalStatus = (typeof FINAL_STATUSES)[number];

export function isFinal(status: RunStatusName): status is FinalStatus {
  return FINAL_STATUSES.some((final) => final === status);
}

export interface SubjectDocument {
  type: string;
  id: string;
  keys?: Record<string, string>;
}

export interface AttemptDocument {
  startedAt: string;
  durationMs: number;
  error: string | null;
}

export interface StepDocument extends Omit<Step, 'status'> {
  status: (typeof STEP_STATUSES)[number];
  /** Only in a durable run. */
  startedAt?: string;
  /** Only in a durable run. */
  attempts?: AttemptDocument[];
}

/** A step as it travels in an event, apart from its run. */
export interface PlacedStep extends StepDocument {
  /** Its index among its graph's steps, after the place and element of any `for-each` around it. */
  place: number[];
}

export interface RelatedRunDocument {
  id: string;
  pipelineKey: string | null;
  status: RunStatusName;
}

export interface ProgressDocument {
  percentage: number | null;
  stage: string | null;
  message: string | null;
  /** The run's last heartbeat. */
  at: string;
}

export interface SpendDocument {
  service: string;
  costUsd: number;
  billing: string;
  units: Record<string, number>;
}

/** What says something only of a code run. */
export interface CodeMembers {
  handler: string | null;
  targetKey: string | null;
  progress: ProgressDocument | null;
  summary: string | null;
  cost: { totalUsd: number; spend: SpendDocument[] } | null;
}

/** What says something only of a durable run. */
export interface DurableMembers extends CodeMembers {
  eventId: string | null;
  parentId: string | null;
  rootId: string | null;
  depth: number;
  rerunOf: string | null;
  dueAt: string | null;
  late: boolean;
  lastFailure: string | null;
  deadLetter: (typeof DEAD_LETTER_STATES)[number] | null;
  children: readonly RelatedRunDocument[];
  reruns: readonly RelatedRunDocument[];
  timeline: readonly { status: RunStatusName; at: string }[];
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

/** A run in its REST shape, which is also how it travels in an event and lies in history. */
export interface RunDocument extends DurableMembers {
  id: string;
  pipelineId: string | null;
  pipelineKey: string | null;
  version: number | null;
  status: RunStatusName;
  input: Json;
  output: Json;
  reasons: string[];
  errorClass: string | null;
  statusEntries: StatusEntry[];
  emittedEvents: EmittedEvent[];
  steps: StepDocument[];
  subject: SubjectDocument | null;
  correlationId: string | null;
  traceId: string | null;
  startedAt: string | null;
  finishedAt: string | null;
  kind: (typeof RUN_KINDS)[number];
  trigger: string | null;
  startedBy: string;
}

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
