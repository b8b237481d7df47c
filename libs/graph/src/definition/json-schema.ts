import { closedObject } from '@penstock/validation';
import { z } from 'zod';
import { NODE_TYPES } from '../nodes/catalog';
import { graphShapeOf, nodeShape } from './schema';

/**
 * The JSON Schema of a definition, for editors. It covers names and types; rules across members,
 * such as those on edges, are left to the save checks.
 */
export function definitionJsonSchema(): object {
  const nodes = [...NODE_TYPES.values()].map(({ type, summary, config }) =>
    closedObject({
      ...nodeShape,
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
