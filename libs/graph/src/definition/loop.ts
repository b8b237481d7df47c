import { isJsonObject, type Json } from '@penstock/json';
import { closedObject, nameSchema, oneOf } from '@penstock/validation';
import { z } from 'zod';
import { someAssignees } from '../people/request-options';
import { measureNameSchema } from '../schemas/fields';

/** How changes to a graph or a scenario are proposed. */
export const loopSchema = closedObject({
  /** Without a `pipeline`, an agent with this role and model proposes. */
  proposer: closedObject({
    pipeline: nameSchema(100).optional(),
    role: nameSchema(100).optional(),
    modelRef: nameSchema(100).optional(),
  }).optional(),
  schedule: z
    .preprocess(
      (given) => (typeof given === 'string' ? { cron: given } : given),
      closedObject({ cron: z.string(), timezone: z.string().optional() }),
    )
    .optional(),
  instructions: z.string().max(10_000).optional(),
  /** The measure that a proposer is to improve. */
  goal: closedObject({
    measure: measureNameSchema,
    direction: oneOf('direction', ['up', 'down', 'increase', 'decrease', 'maximize', 'minimize']),
  }).optional(),
  reviewDeadlineHours: z.number().positive().max(8760).optional(),
  assignees: someAssignees.optional(),
});

export type LoopSettings = z.output<typeof loopSchema>;

/** The `loop` settings of a checked graph definition, or of a code pipeline's definition. */
export function loopOf(definition: Json): LoopSettings {
  return loopSchema.parse((isJsonObject(definition) && definition.loop) || {});
}
