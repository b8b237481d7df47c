import { isJsonObject, type JsonObject } from '@penstock/json';
import { closedObject, nameSchema, oneOf } from '@penstock/validation';
import { z } from 'zod';
import { LONGEST_WAIT_MS } from '../schemas/fields';
import { surfaceSchema } from './surface';
import { pageHasNoQuorum, widgetSchema } from './widget';

// What a graph's node, a helper and an RPC can each say of a request.

export const REQUEST_KINDS = ['approval', 'question', 'grant', 'input', 'widget'] as const;

export type RequestKind = (typeof REQUEST_KINDS)[number];

export const LONGEST_TITLE = 500;
export const LONGEST_REQUEST_MESSAGE = 20_000;

export const APPROVE = 'approve';
export const DENY = 'deny';
export const EXPIRED = 'expired';

const milliseconds = z.number().min(0).max(LONGEST_WAIT_MS);

const actionId = z
  .string()
  .regex(/^[\w.:-]{1,64}$/, 'Use 1 to 64 letters, digits, ".", ":", "_" and "-".')
  .refine((id) => ![EXPIRED, 'error', 'unknown'].includes(id), 'This id is reserved.');

const action = z.preprocess(
  (given) => (typeof given === 'string' ? { id: given } : given),
  closedObject({
    id: actionId,
    label: nameSchema(75).optional(),
    style: oneOf('style', ['primary', 'danger']).optional(),
  }),
);

/** `{ group: 'finance' }` is `group:finance`. */
function assigneeText(given: unknown): unknown {
  const [[kind, name] = [], ...others] = isJsonObject(given) ? Object.entries(given) : [];
  return typeof name === 'string' && others.length === 0 ? `${kind}:${name}` : given;
}

const assignees = z.preprocess(
  (given) => (given === undefined || Array.isArray(given) ? given : [given]),
  z.array(z.preprocess(assigneeText, nameSchema(300))).max(100),
);

/**
 * An empty list is refused, since it more likely comes from a lookup that found nobody than means
 * that anyone may answer.
 */
export const someAssignees = assignees.refine(
  (list) => list.length > 0,
  'This names nobody. To let anyone answer, leave it out.',
);

const jsonSchema = z
  .custom<JsonObject>(isJsonObject, 'This must be a JSON Schema.')
  .meta({ type: 'object' });

const quorum = z.int().min(1).max(20).optional();

const common = {
  title: z.string().trim().min(1).max(LONGEST_TITLE),
  message: z.string().max(LONGEST_REQUEST_MESSAGE).optional(),
  assignees: someAssignees.optional(),
  surfaces: z.array(surfaceSchema).max(20).optional(),
  requester: nameSchema(300).optional(),
  expiresInMs: milliseconds.nullable().optional(),
  remindAfterMs: milliseconds.optional(),
  escalate: closedObject({ afterMs: milliseconds, to: someAssignees }).optional(),
  about: z.unknown().optional(),
};

const isDistinct = (values: unknown[]) => new Set(values).size === values.length;

export const approvalShape = {
  ...common,
  actions: z
    .array(action)
    .min(1)
    .max(10)
    .refine((list) => isDistinct(list.map(({ id }) => id)), 'Two actions have the same id.')
    .optional(),
  quorum,
  denyQuorum: quorum,
  responseSchema: jsonSchema.optional(),
  widget: widgetSchema.optional(),
};

export const requestOptionSchemas = {
  approval: closedObject(
    {
      ...approvalShape,
      commentsOnly: z.boolean().optional(),
      pageSubmitsAction: z.boolean().optional(),
      permission: nameSchema(100).optional(),
    },
    pageHasNoQuorum,
  ),
  question: closedObject({
    ...common,
    options: z
      .array(nameSchema(500))
      .max(25)
      .refine(isDistinct, 'Two options are the same.')
      .optional(),
  }),
  grant: closedObject({ ...common, capabilities: z.array(nameSchema(200)).min(1).max(50) }),
  input: closedObject({ ...common, inputSchema: jsonSchema, widget: widgetSchema.optional() }),
  widget: closedObject({ ...common, widget: widgetSchema, to: z.literal('ops').optional() }),
};
