import { literal } from '@penstock/validation';
import { z } from 'zod';
import { DEAD_LETTER_STATES, RUN_KINDS, RUN_STATUSES, STEP_STATUSES } from './run-values';

const text = z.string().nullable();

const instant = z.string().meta({ format: 'date-time' }).nullable();

const subjectSchema = z.object({
  type: z.string(),
  id: z.string(),
  keys: z.record(z.string(), z.string()).optional(),
});

const attemptSchema = z.object({ startedAt: z.string(), durationMs: z.number(), error: text });

const stepSchema = z
  .object({
    nodeId: z.string(),
    type: z.string(),
    status: z.enum(STEP_STATUSES),
    branch: text,
    output: literal,
    error: text,
    logs: z.array(z.string()),
    durationMs: z.number(),
    within: z.object({ nodeId: z.string(), index: z.int() }).optional(),
    /** Only in a durable run. */
    startedAt: z.string().optional(),
    /** Only in a durable run. */
    attempts: z.array(attemptSchema).optional(),
    /** Only while a graph's step is retrying. */
    nextAttemptAt: z.string().optional(),
    maxAttempts: z.int().optional(),
  })
  .meta({ id: 'Step' });

export const statusEntryDocumentSchema = z.object({
  statusTag: z.string(),
  name: z.string(),
  phase: z.string().optional(),
});

const violationSchema = z.object({
  code: z.string(),
  field: text,
  message: z.string(),
  severity: z.enum(['error', 'warning']),
});

const relatedSchema = z.object({ id: z.string(), pipelineKey: text, status: z.enum(RUN_STATUSES) });

const progressSchema = z.object({
  percentage: z.number().nullable(),
  stage: text,
  message: text,
  /** The run's last heartbeat. */
  at: z.string(),
});

const spendSchema = z.object({
  service: z.string(),
  costUsd: z.number(),
  billing: z.string(),
  units: z.record(z.string(), z.number()),
});

/** The members that have a value only in a code run. */
const codeMembersSchema = z.object({
  handler: text,
  targetKey: text,
  progress: progressSchema.nullable(),
  summary: text,
  cost: z.object({ totalUsd: z.number(), spend: z.array(spendSchema) }).nullable(),
});

/** The members that have a value only in a durable run. */
const durableMembersSchema = z.object({
  eventId: text,
  parentId: text,
  rootId: text,
  depth: z.int(),
  rerunOf: text,
  dueAt: instant,
  late: z.boolean(),
  lastFailure: text,
  deadLetter: z.enum(DEAD_LETTER_STATES).nullable(),
  children: z.array(relatedSchema),
  reruns: z.array(relatedSchema),
  timeline: z.array(z.object({ status: z.enum(RUN_STATUSES), at: z.string() })),
  ...codeMembersSchema.shape,
});

/**
 * A run in its REST shape, which is also how it travels in an event and lies in history. Its types
 * and its OpenAPI schema are derived from this, and a test holds the proto's `Run` to it.
 */
export const runDocumentSchema = z
  .object({
    id: z.string(),
    pipelineId: text,
    pipelineKey: text,
    version: z.int().nullable(),
    status: z.enum(RUN_STATUSES),
    input: literal,
    output: literal,
    reasons: z.array(z.string()),
    violations: z.array(violationSchema),
    errorClass: text,
    statusEntries: z.array(statusEntryDocumentSchema),
    emittedEvents: z.array(z.object({ eventType: z.string(), payload: literal })),
    steps: z.array(stepSchema),
    subject: subjectSchema.nullable(),
    correlationId: text,
    traceId: text,
    startedAt: instant,
    finishedAt: instant,
    kind: z.enum(RUN_KINDS),
    trigger: text,
    startedBy: z.string(),
    ...durableMembersSchema.shape,
    /** Only while someone has paused it. */
    pausedBy: z.string().optional(),
    /** Only if its pipeline has a canary. */
    candidate: z.boolean().optional(),
    /** Only if its pipeline has a candidate. */
    candidateNumber: z.int().optional(),
    /** Only if its pipeline has an index. */
    index: z.record(z.string(), literal).optional(),
  })
  .meta({ id: 'Run' });

export type RunDocument = z.output<typeof runDocumentSchema>;
export type DurableMembers = z.output<typeof durableMembersSchema>;
export type CodeMembers = z.output<typeof codeMembersSchema>;
export type SubjectDocument = z.output<typeof subjectSchema>;
export type AttemptDocument = z.output<typeof attemptSchema>;
export type StepDocument = z.output<typeof stepSchema>;
export type RelatedRunDocument = z.output<typeof relatedSchema>;
export type ProgressDocument = z.output<typeof progressSchema>;
export type SpendDocument = z.output<typeof spendSchema>;

/** A step as it travels in an event, apart from its run. */
export interface PlacedStep extends StepDocument {
  /** Its index among its graph's steps, after the place of any node around it and the element or branch there. */
  place: number[];
  /** It has ended its graph by rejecting the input. */
  isRejection?: true | undefined;
  /** It has failed only because its run was cancelled. */
  isCancelled?: true | undefined;
}
