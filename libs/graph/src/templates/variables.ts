import { isJsonObject, type Json } from '@penstock/json';
import { faultOf } from '../definition/schema-parts';
import { parseTemplate } from './template';

/** The names of the variables that a definition may read. Any of its strings may be a template. */
export function variablesIn(value: Json): string[] {
  if (Array.isArray(value)) return value.flatMap(variablesIn);
  if (isJsonObject(value)) return Object.entries(value).flatMap(variablesIn);
  if (typeof value !== 'string' || !value.includes('{{')) return [];
  if (faultOf(() => parseTemplate(value))) return [];
  return parseTemplate(value).flatMap((part) =>
    typeof part !== 'string' && part.source === 'vars' ? part.name : [],
  );
}
