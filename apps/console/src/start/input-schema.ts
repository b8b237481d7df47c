import type { CodeHandler, Pipeline } from '@penstock/api';
import { parseJson, parseOwnJson, printJson } from '@penstock/json';
import { ANY_FIELDS, type Schema } from '../forms/schema';
import { inputSchemaOfGraph } from '../try/input-schema';

/** What to draw a form for a run's input from: a handler's own schema, or the paths that a graph reads. */
export function inputSchemaOf(
  { code, definitionJson }: Pipeline,
  handler: CodeHandler | undefined,
): Schema {
  if (!code) return inputSchemaOfGraph(parseJson(definitionJson));
  return handler?.form
    ? parseOwnJson<Schema>(printJson(handler.form))
    : { ...ANY_FIELDS, title: 'Input' };
}
