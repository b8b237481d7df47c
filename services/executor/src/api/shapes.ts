import {
  DEAD_LETTER_STATES,
  RUN_KINDS,
  RUN_STATUSES,
  STEP_STATUSES,
  type PipelineDocument,
  type RunDocument,
  type WebhookDocument,
} from '@penstock/api';
import { literal } from '@penstock/graph';
import { z } from 'zod';

// These describe the answers in the OpenAPI document. Their types tie them to what is sent.

const instant = z.string().meta({ format: 'date-time' }).nullable();

const text = z.string().nullable();

/** Its faults are the save checks' to find. */
export const definitionShape = literal.meta({ $ref: '#/components/schemas/Definition' });

const stepShape = z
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
    startedAt: z.string().optional(),
    attempts: z
      .array(z.object({ startedAt: z.string(), durationMs: z.number(), error: text }))
      .optional(),
  })
  .meta({ id: 'Step' });

const statusEntryShape = z.object({
  statusTag: z.string(),
  name: z.string(),
  phase: z.string().optional(),
});

const relatedShape = z.object({ id: z.string(), pipelineKey: text, status: z.enum(RUN_STATUSES) });

const spendShape = z.object({
  service: z.string(),
  costUsd: z.number(),
  billing: z.string(),
  units: z.record(z.string(), z.number()),
});

export const runShape: z.ZodType<RunDocument> = z
  .object({
    id: z.string(),
    pipelineId: text,
    pipelineKey: text,
    version: z.int().nullable(),
    status: z.enum(RUN_STATUSES),
    input: literal,
    output: literal,
    reasons: z.array(z.string()),
    errorClass: text,
    statusEntries: z.array(statusEntryShape),
    emittedEvents: z.array(z.object({ eventType: z.string(), payload: literal })),
    steps: z.array(stepShape),
    subject: z
      .object({
        type: z.string(),
        id: z.string(),
        keys: z.record(z.string(), z.string()).optional(),
      })
      .nullable(),
    correlationId: text,
    traceId: text,
    startedAt: instant,
    finishedAt: instant,
    kind: z.enum(RUN_KINDS),
    trigger: text,
    startedBy: z.string(),
    eventId: text,
    parentId: text,
    rootId: text,
    depth: z.int(),
    rerunOf: text,
    dueAt: instant,
    late: z.boolean(),
    lastFailure: text,
    deadLetter: z.enum(DEAD_LETTER_STATES).nullable(),
    children: z.array(relatedShape),
    reruns: z.array(relatedShape),
    timeline: z.array(z.object({ status: z.enum(RUN_STATUSES), at: z.string() })),
    handler: text,
    targetKey: text,
    progress: z
      .object({ percentage: z.number().nullable(), stage: text, message: text, at: z.string() })
      .nullable(),
    summary: text,
    cost: z.object({ totalUsd: z.number(), spend: z.array(spendShape) }).nullable(),
  })
  .meta({ id: 'Run' });

export const skippedShape = z
  .object({ status: z.literal('SKIPPED'), output: literal })
  .meta({ id: 'Skipped' });

export const pipelineShape = z
  .object({
    id: z.string(),
    key: z.string(),
    name: text,
    trigger: z.string(),
    enabled: z.boolean(),
    gate: z.boolean(),
    concurrency: z.object({ limit: z.int(), keyFrom: z.string().optional() }).nullable(),
    code: z.object({ state: z.string(), cause: text, triggers: z.array(z.string()) }).nullable(),
    version: z.int(),
    etag: z.string(),
    createdAt: instant,
    updatedAt: instant,
    definition: definitionShape.optional(),
    warnings: z.array(z.string()).optional(),
  })
  .meta({ id: 'Pipeline' }) satisfies z.ZodType<PipelineDocument>;

export const subjectShape = z
  .object({
    type: z.string(),
    id: z.string(),
    keys: z.record(z.string(), z.string()),
    statusHistory: z.array(
      statusEntryShape.extend({ identifier: literal.optional(), runId: text, at: instant }),
    ),
  })
  .meta({ id: 'Subject' });

export const webhookShape = z
  .object({
    id: z.string(),
    key: z.string(),
    url: z.string(),
    scheme: z.string(),
    header: text,
    eventType: text,
    eventTypeHeader: text,
    eventTypeField: text,
    eventTypePrefix: text,
    deliveryIdHeader: text,
    deliveryIdField: text,
    resources: z.array(z.string()),
    authorField: text,
    connection: text,
    oldSecretExpiresAt: instant,
    etag: z.string(),
    updatedAt: instant,
    secret: z.string().optional(),
    verifyToken: z.string().optional(),
  })
  .meta({ id: 'Webhook' }) satisfies z.ZodType<WebhookDocument>;

export const errorShape = z
  .object({
    code: z.string(),
    message: z.string(),
    violations: z.array(z.object({ path: z.string(), message: z.string() })),
  })
  .meta({ id: 'Error' });

export const nextPageTokenShape = z.string().nullable();

const endingShape = z.object({
  status: z.enum(['SUCCEEDED', 'FAILED']),
  outcome: z.string().describe('"succeeded", or else the error class.'),
  reasons: z.array(z.string()),
  path: z.array(z.string()),
});

export const backtestShape = z.object({
  total: z.int(),
  changed: z.int(),
  undecided: z.int(),
  changes: z.array(z.object({ before: z.string(), after: z.string(), count: z.int() })),
  examples: z.array(
    z.object({
      runId: z.string(),
      subject: z.object({ type: z.string(), id: z.string() }).nullable(),
      correlationId: z.string().nullable(),
      startedAt: z.string().nullable(),
      before: endingShape,
      after: endingShape.nullable(),
      differences: z.array(z.enum(['outcome', 'path', 'output'])),
      outputDifferences: z.array(
        z.object({ path: z.string(), before: z.string().nullable(), after: z.string().nullable() }),
      ),
      undecided: z.string().nullable(),
    }),
  ),
});
