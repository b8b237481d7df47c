import { RUN_STATUSES, type PipelineDocument, type RunDocument } from '@penstock/api';
import { literal } from '@penstock/graph';
import { z } from 'zod';

// These describe the answers in the OpenAPI document. Their types tie them to what is sent.

const instant = z.string().meta({ format: 'date-time' }).nullable();

/** Its faults are the save checks' to find. */
export const definitionShape = literal.meta({ $ref: '#/components/schemas/Definition' });

const stepShape = z
  .object({
    nodeId: z.string(),
    type: z.string(),
    status: z.enum(['SUCCEEDED', 'FAILED']),
    branch: z.string().nullable(),
    output: literal,
    error: z.string().nullable(),
    logs: z.array(z.string()),
    durationMs: z.number(),
    within: z.object({ nodeId: z.string(), index: z.int() }).optional(),
  })
  .meta({ id: 'Step' });

export const runShape: z.ZodType<RunDocument> = z
  .object({
    id: z.string(),
    pipelineId: z.string().nullable(),
    pipelineKey: z.string().nullable(),
    version: z.int().nullable(),
    status: z.enum(RUN_STATUSES),
    input: literal,
    output: literal,
    reasons: z.array(z.string()),
    errorClass: z.string().nullable(),
    statusEntries: z.array(
      z.object({ statusTag: z.string(), name: z.string(), phase: z.string().optional() }),
    ),
    emittedEvents: z.array(z.object({ eventType: z.string(), payload: literal })),
    steps: z.array(stepShape),
    subject: z
      .object({
        type: z.string(),
        id: z.string(),
        keys: z.record(z.string(), z.string()).optional(),
      })
      .nullable(),
    correlationId: z.string().nullable(),
    traceId: z.string().nullable(),
    startedAt: instant,
    finishedAt: instant,
    kind: z.enum(['GATE', 'TEST']),
    trigger: z.string().nullable(),
    startedBy: z.string(),
  })
  .meta({ id: 'Run' });

export const skippedShape = z
  .object({ status: z.literal('SKIPPED'), output: literal })
  .meta({ id: 'Skipped' });

export const pipelineShape = z
  .object({
    id: z.string(),
    key: z.string(),
    name: z.string().nullable(),
    trigger: z.string(),
    enabled: z.boolean(),
    version: z.int(),
    etag: z.string(),
    createdAt: instant,
    updatedAt: instant,
    definition: definitionShape.optional(),
    warnings: z.array(z.string()).optional(),
  })
  .meta({ id: 'Pipeline' }) satisfies z.ZodType<PipelineDocument>;

export const errorShape = z
  .object({
    code: z.string(),
    message: z.string(),
    violations: z.array(z.object({ path: z.string(), message: z.string() })),
  })
  .meta({ id: 'Error' });

export const nextPageTokenShape = z.string().nullable();
