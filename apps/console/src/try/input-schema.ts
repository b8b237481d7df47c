import { parsePath } from '@penstock/graph';
import { ownMember } from '@penstock/json';
import { ANY_FIELDS, type Schema } from '../forms/schema';
import type { Definition } from '../graph/model';
import { inputPathsOf } from './input-paths';

/** Any path after so many can be added to the form by its name. */
const MOST_PATHS = 200;

function withPath(schema: Schema, [name, ...rest]: string[]): Schema {
  if (name === undefined) return schema;
  const { title, items = {}, properties = {} } = schema;
  if (/^\d+$/.test(name)) {
    return schema.properties ? schema : { title, type: 'array', items: withPath(items, rest) };
  }
  const member = withPath(ownMember(properties, name) ?? { title: name }, rest);
  return { ...ANY_FIELDS, title, properties: { ...properties, [name]: member } };
}

/** The shape of a graph's input, as far as its paths show it. They do not show the kinds of values. */
export function inputSchemaOfGraph(definition: Definition): Schema {
  return inputPathsOf(definition)
    .slice(0, MOST_PATHS)
    .reduce<Schema>((whole, path) => withPath(whole, parsePath(path).segments), {
      ...ANY_FIELDS,
      title: 'Input',
    });
}
