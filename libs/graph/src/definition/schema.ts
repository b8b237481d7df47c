import { closedObject, literal, nonEmptyText, oneOf } from '@penstock/validation';
import { z } from 'zod';
import { NODE_TYPES } from '../nodes/catalog';
import { durationSchema, numberSchema } from '../schemas/fields';
import { loopSchema } from './loop';

const MOST_ATTEMPTS = 100;

/** What every node has. Its config is its type's business. */
export const nodeShape = {
  id: nonEmptyText,
  type: oneOf('node type', [...NODE_TYPES.keys()]),
  name: z.string().nullish(),
  config: literal.optional(),
  onError: oneOf('onError', ['abort', 'branch', 'continue']).optional(),
  // A gate does not retry, so there this changes nothing.
  retry: closedObject({
    maxAttempts: z.int().min(1).max(MOST_ATTEMPTS).optional(),
    initialMs: durationSchema.optional(),
    maxMs: durationSchema.optional(),
  }).optional(),
  position: closedObject({ x: numberSchema, y: numberSchema }).optional(),
};

const edgeSchema = closedObject({
  from: nonEmptyText,
  to: nonEmptyText,
  branch: nonEmptyText.nullish(),
});

export function graphSchemaOf<Node extends z.ZodType>(node: Node) {
  return closedObject({
    nodes: z.array(node).min(1, 'A graph needs at least one node.'),
    edges: z.array(edgeSchema).nullish(),
    loop: loopSchema.nullish(),
  });
}

export const graphSchema = graphSchemaOf(closedObject(nodeShape));

export type NodeDefinition = z.output<typeof graphSchema>['nodes'][number];
