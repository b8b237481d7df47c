import { isJsonObject, type JsonObject } from '@penstock/json';
import { closedObject, nameSchema, numberAsText } from '@penstock/validation';
import { z } from 'zod';

// What a graph's node and a helper can each say of an agent's turn.

const agentNameSchema = nameSchema(150).refine(
  (name) => name !== '.' && name !== '..',
  'A name cannot be "." or "..".',
);

export const maxStepsSchema = z.int().min(1).max(1000);

export const outputCorrectionsSchema = z.int().min(0).max(20);

export const agentShape = {
  name: agentNameSchema.optional(),
  role: nameSchema(100).optional(),
  modelRef: nameSchema(100).optional(),
  repo: nameSchema(100).optional(),
  recreate: z.boolean().optional(),
  ephemeral: z.boolean().optional(),
};

export const entitySchema = z.preprocess(numberAsText, nameSchema(200));

/** The contexts that a turn is given. A bare name is one with no entity. */
export const reachSchema = z
  .array(
    z.preprocess(
      (given) => (typeof given === 'string' ? { context: given } : given),
      closedObject({ context: nameSchema(100), entity: entitySchema.optional() }),
    ),
  )
  .max(100);

export type ContextRef = z.output<typeof reachSchema>[number];

export const turnShape = {
  agent: closedObject(agentShape).optional(),
  prompt: z.string().regex(/\S/, 'This cannot be empty.'),
  outputSchema: z
    .custom<JsonObject>(
      (schema) => isJsonObject(schema) && schema.type === 'object',
      'This must be the schema of an object.',
    )
    .meta({ type: 'object' })
    .optional(),
  outputCorrections: outputCorrectionsSchema.optional(),
  maxSteps: maxStepsSchema.optional(),
  skills: z.array(nameSchema(100)).max(100).optional(),
  auth: closedObject({ capabilities: z.array(nameSchema(200)).max(200) }).optional(),
  interactive: z.boolean().optional(),
  reach: reachSchema.optional(),
  entity: entitySchema.optional(),
};

export const turnOptionsSchema = closedObject(turnShape);

export type TurnOptions = z.output<typeof turnOptionsSchema>;
