import { closedObject } from '@penstock/validation';
import { z } from 'zod';
import { NODE_TYPES } from '../nodes/catalog';
import { graphShapeOf, nodeShape } from './schema';
import { UNDO_TYPES, undoShape } from './undo';

/**
 * The JSON Schema of a definition, for editors. It covers names and types; rules across members,
 * such as those on edges, are left to the save checks.
 */
export function definitionJsonSchema(): object {
  const undo = z
    .union(
      [...NODE_TYPES.values()]
        .filter(({ type }) => UNDO_TYPES.includes(type))
        .map(({ type, config }) => closedObject({ ...undoShape, type: z.literal(type), config })),
    )
    .meta({ id: 'undo', description: 'Undoes this step if the run later fails or is cancelled.' });
  const nodes = [...NODE_TYPES.values()].map(({ type, summary, config }) =>
    closedObject({
      ...nodeShape,
      undo: undo.optional(),
      type: z.literal(type),
      config: config.safeParse({}).success ? config.optional() : config,
    }).meta({ id: `${type}-node`, description: summary }),
  );
  const schema = closedObject(graphShapeOf(z.union(nodes)))
    .partial()
    .meta({
      title: 'Penstock graph definition',
      oneOf: [{ required: ['nodes'] }, { required: ['steps'] }],
    });
  return z.toJSONSchema(schema, { unrepresentable: 'any' });
}
