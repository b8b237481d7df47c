import {
  statusEntryDocumentSchema,
  type PipelineDocument,
  type WebhookDocument,
} from '@penstock/api';
import { literal } from '@penstock/validation';
import { z } from 'zod';

// These describe the answers in the OpenAPI document. Their types tie them to what is sent.

const instant = z.string().meta({ format: 'date-time' }).nullable();

const text = z.string().nullable();

/** Any JSON passes here. A definition is checked when it is saved. */
export const definitionShape = literal.meta({ $ref: '#/components/schemas/Definition' });

export const skippedShape = z
  .object({ status: z.literal('SKIPPED'), output: literal })
  .meta({ id: 'Skipped' });

const warnings = z.array(z.string()).optional();

export const candidateShape = z.object({
  number: z.int(),
  definition: definitionShape.optional(),
  tests: literal.optional(),
  percent: z.number(),
  activePercent: z.number().describe('The share that gets it now.'),
  author: z.string(),
  baseVersion: z.int(),
  reviewId: text,
  approvedBy: text,
  createdAt: instant,
  warnings,
});

export const pipelineShape = z
  .object({
    id: z.string(),
    key: z.string(),
    name: text,
    trigger: z.string(),
    enabled: z.boolean(),
    gate: z.boolean(),
    concurrency: z.object({ limit: z.int(), keyFrom: z.string().optional() }).nullable(),
    held: z.boolean(),
    index: z.record(z.string(), z.string()),
    code: z.object({ state: z.string(), cause: text, triggers: z.array(z.string()) }).nullable(),
    version: z.int(),
    etag: z.string(),
    createdAt: instant,
    updatedAt: instant,
    definition: definitionShape.optional(),
    tests: literal.optional(),
    candidate: candidateShape.optional(),
    reviewId: z.string().optional(),
    warnings,
  })
  .meta({ id: 'Pipeline' }) satisfies z.ZodType<PipelineDocument>;

export const subjectShape = z
  .object({
    type: z.string(),
    id: z.string(),
    keys: z.record(z.string(), z.string()),
    statusHistory: z.array(
      statusEntryDocumentSchema.extend({
        identifier: literal.optional(),
        runId: text,
        at: instant,
      }),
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
  impact: z.array(
    z.object({
      from: z.string(),
      to: z.string(),
      runs: z.int(),
      measures: z.record(z.string(), z.number()),
      note: z.string().optional(),
    }),
  ),
  examples: z.array(
    z.object({
      runId: z.string(),
      subject: z.object({ type: z.string(), id: z.string() }).nullable(),
      correlationId: z.string().nullable(),
      startedAt: z.string().nullable(),
      before: endingShape,
      after: endingShape.nullable(),
      differences: z.array(z.enum(['outcome', 'path', 'output', 'violations'])),
      outputDifferences: z.array(
        z.object({ path: z.string(), before: z.string().nullable(), after: z.string().nullable() }),
      ),
      undecided: z.string().nullable(),
    }),
  ),
});
