import { loopSchema, reachSchema, surfaceSchema } from '@penstock/graph';
import { z } from 'zod';
import { fields } from './fields';

/** The handler that a trigger or a schedule starts, and the only one that a graph has. */
export const MAIN_HANDLER = 'run';

const CODE_KINDS = ['service', 'workflow', 'object'] as const;

export const CODE_CHANGE_POLICIES = ['end', 'pause', 'restart'] as const;

export type CodeChangePolicy = (typeof CODE_CHANGE_POLICIES)[number];

const RESERVED_NAMES = new Set([
  'agent',
  'agent-limiter',
  'workflow-run',
  'planning-run',
  'cycle',
  'pipeline-step',
]);

/** A pipeline's name in Restate, which keeps two beginnings for itself. */
export const codeNameSchema = z
  .string()
  .regex(
    /^[a-z][\w.-]{0,99}$/i,
    'A name starts with a letter, and has up to 100 letters, digits, ".", "_" and "-".',
  )
  .refine((name) => !RESERVED_NAMES.has(name) && !/^(?:penstock|restate|openapi)/i.test(name), {
    error: ({ input }) => `The name "${String(input)}" is reserved.`,
  });

/** It is one segment of a URL's path on its way to Restate. */
export const targetKeySchema = fields
  .line(200)
  .min(1)
  .refine((key) => key !== '.' && key !== '..', 'A key cannot be "." or "..".');

const milliseconds = z.int().min(0);

const jsonSchema = z.record(z.string(), z.unknown());

/**
 * What Restate is told of a handler. Each is the author's, from the handler or else its service.
 */
const handlerOptions = z.object({
  retryPolicy: z
    .object({
      initialInterval: milliseconds.optional(),
      maxInterval: milliseconds.optional(),
      exponentiationFactor: z.number().min(1).optional(),
      maxAttempts: z.int32().min(1).optional(),
      onMaxAttempts: z.enum(['pause', 'kill']).optional(),
    })
    .optional(),
  inactivityTimeout: milliseconds.optional(),
  abortTimeout: milliseconds.optional(),
  /** How long Restate remembers that it has run. */
  retention: milliseconds.optional(),
  enableLazyState: z.boolean().optional(),
});

const handlerSchema = z.object({
  name: z
    .string()
    .regex(
      /^(?:[a-z]|_[a-z\d])\w{0,99}$/i,
      'The name of a handler starts with a letter, and has only letters, digits and "_".',
    ),
  /** It runs beside the others of its key, as a signal or a query does. */
  shared: z.boolean(),
  /** Only other pipelines may call it. */
  private: z.boolean(),
  description: z.string().nullable(),
  /** The JSON Schema to build a form from. Without one, a form is a box for JSON. */
  form: jsonSchema.nullable(),
  /** The JSON Schema that input must fit before a run starts. */
  inputSchema: jsonSchema.nullable(),
  /** Its own schema may refuse input which fits that, so the worker is asked too. */
  hasFinerRules: z.literal(true).optional(),
  options: handlerOptions,
});

/** What the catalog holds of a code pipeline, in the place of a graph's nodes and edges. */
export const codeDefinitionSchema = z.object({
  kind: z.enum(CODE_KINDS),
  scenario: z.string(),
  /** Its path in the features folder. */
  file: z.string(),
  /** Of the scenario file and the primary. */
  definitionHash: z.string().regex(/^[\da-f]{64}$/),
  title: fields.line(200),
  description: z.string(),
  on: z.array(fields.trigger).max(100),
  schedule: z.object({ cron: z.string(), timezone: z.string() }).nullable(),
  targetKey: targetKeySchema.nullable(),
  onCodeChange: z.enum(CODE_CHANGE_POLICIES),
  /** The scenario's `chatbot.surface`. */
  chatSurface: surfaceSchema.optional(),
  /** `null` is the status surface. Unset, it is inherited. */
  opsSurface: surfaceSchema.nullish(),
  /** 0 is never. */
  approvalExpiresInHours: z.number().min(0).optional(),
  handlers: z.array(handlerSchema).min(1).max(200),
  /** Its scenario has no code, so its one handler has an agent carry out the description. */
  isDescribed: z.literal(true).optional(),
  /** The graph that new runs take in that handler's place. As text, it keeps every digit. */
  plan: z.string().optional(),
  /** The contexts that its turns get, unless they name others. */
  reach: reachSchema.optional(),
  /** Only the agents' own pipeline has these: all that the folder defines. */
  contexts: z.array(z.object({ name: z.string(), keyed: z.boolean().nullable() })).optional(),
  /** The same goes for these. A round can be about each of them. */
  roles: z
    .array(z.object({ name: z.string(), file: z.string(), loop: loopSchema.optional() }))
    .optional(),
  loop: loopSchema.optional(),
  /** Set if it exports `measure`, which is called this long after each run has ended. */
  measureAfterMs: milliseconds.optional(),
});

export type CodeDefinition = z.output<typeof codeDefinitionSchema>;

export type CodeHandler = CodeDefinition['handlers'][number];

export type CodeState = 'served' | 'broken' | 'hidden' | 'gone';

/** The problems of a features folder in their REST shape. */
export interface ProblemDocument {
  file: string;
  line: number | null;
  message: string;
  warning: boolean;
}

export function problemDocument(problem: ProblemDocument): ProblemDocument {
  const { file, line, message, warning } = problem;
  return { file, line: line || null, message, warning };
}

/** What a deploy does to a run that it cannot replay, and why that is not what was asked for. */
export function settlementOf(
  policy: CodeChangePolicy,
  run: { isWorkflow: boolean; isChild: boolean },
): { action: CodeChangePolicy; note?: string } {
  if (policy !== 'restart' || !(run.isWorkflow || run.isChild)) return { action: policy };
  const note = run.isWorkflow
    ? "It was not restarted, since a workflow's id runs once"
    : 'It was not restarted, since it is the child of another run';
  return { action: 'end', note };
}
