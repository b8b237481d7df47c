import { closedObject, literal, nameSchema, nonEmptyText, oneOf } from '@penstock/validation';
import { z } from 'zod';
import { NODE_TYPES } from '../nodes/catalog';
import { numberSchema } from '../schemas/fields';
import { loopSchema } from './loop';
import { retrySchema } from './retry';
import { undoSchema } from './undo';

/** What every node has. Its config is its type's business. */
export const nodeShape = {
  id: nonEmptyText,
  type: oneOf('node type', [...NODE_TYPES.keys()]),
  name: z.string().nullish(),
  config: literal.optional(),
  onError: oneOf('onError', ['abort', 'branch', 'continue']).optional(),
  // A gate does not retry, so there this changes nothing.
  retry: retrySchema.optional(),
  undo: undoSchema.optional(),
  position: closedObject({ x: numberSchema, y: numberSchema }).optional(),
  // The name, without its extension, of the file that a table's rows came from. `export` writes that again.
  importedFrom: nameSchema().optional(),
};

const edgeSchema = closedObject({
  from: nonEmptyText,
  to: nonEmptyText,
  branch: nonEmptyText.nullish(),
});

/** The members of a graph in either of its forms. */
export function graphShapeOf<Node extends z.ZodType>(node: Node) {
  const nodes = z.array(node).min(1, 'A graph needs at least one node.');
  return { nodes, edges: z.array(edgeSchema).nullish(), steps: nodes, loop: loopSchema.nullish() };
}

const { steps, ...longShape } = graphShapeOf(closedObject(nodeShape));

export const graphSchema = closedObject(longShape);

export const stepsSchema = closedObject({ steps, loop: longShape.loop });

export type NodeDefinition = z.output<typeof graphSchema>['nodes'][number];
