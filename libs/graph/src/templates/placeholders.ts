import { isJsonObject, type Json } from '@penstock/json';
import { faultOf } from '../definition/schema-parts';
import { parseTemplate, type Placeholder } from './template';

/** Those of every string in a value, a member's name included, that is a well-formed template. */
export function placeholdersIn(value: Json): Placeholder[] {
  if (Array.isArray(value)) return value.flatMap(placeholdersIn);
  if (isJsonObject(value)) return Object.entries(value).flatMap(placeholdersIn);
  if (typeof value !== 'string' || !value.includes('{{')) return [];
  if (faultOf(() => parseTemplate(value))) return [];
  return parseTemplate(value).filter((part) => typeof part !== 'string');
}

/** The names of the variables that a definition may read. Any of its strings may be a template. */
export function variablesIn(value: Json): string[] {
  return placeholdersIn(value).flatMap(({ source, name }) => (source === 'vars' ? name : []));
}
