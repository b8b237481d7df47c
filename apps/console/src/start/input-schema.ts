import type { CodeHandler, Pipeline } from '@penstock/api';
import { parsePath } from '@penstock/graph';
import { ownMember, parseJson, parseOwnJson, printJson } from '@penstock/json';
import type { Schema } from '../forms/schema';
import { formPathsOf } from '../try/input-paths';

/** A list is one field, whichever of its elements are read. */
function withField(schema: Schema, [name, ...rest]: string[]): Schema {
  if (name === undefined || /^\d+$/.test(name)) return schema;
  const { properties = {} } = schema;
  return {
    type: 'object',
    properties: { ...properties, [name]: withField(ownMember(properties, name) ?? {}, rest) },
    // A member that has no field is then shown all the same.
    additionalProperties: false,
  };
}

/** What to draw a form for a run's input from: a handler's own schema, or the paths that a graph reads. */
export function inputSchemaOf(
  { code, definitionJson }: Pipeline,
  handler: CodeHandler | undefined,
): Schema | undefined {
  if (code) return handler?.form ? parseOwnJson<Schema>(printJson(handler.form)) : undefined;
  const schema = formPathsOf(parseJson(definitionJson)).reduce<Schema>(
    (whole, path) => withField(whole, parsePath(path).segments),
    {},
  );
  return schema.properties && schema;
}
