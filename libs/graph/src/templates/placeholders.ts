import { isJsonObject, type Json } from '@penstock/json';
import { readMistake } from '../paths/mistakes';
import { SyntaxFault, variableAt } from '../paths/parse';
import { parseTemplate, type Placeholder } from './template';

/** Every string in a value, a member's name included. */
function stringsIn(value: Json): string[] {
  if (Array.isArray(value)) return value.flatMap(stringsIn);
  if (isJsonObject(value)) return Object.entries(value).flatMap(stringsIn);
  return typeof value === 'string' ? [value] : [];
}

/** The placeholders in a value's strings. A string that is not a well-formed template has none. */
export function placeholdersIn(value: Json): Placeholder[] {
  return stringsIn(value).flatMap((text) => {
    if (!text.includes('{{')) return [];
    try {
      return parseTemplate(text).filter((part) => typeof part !== 'string');
    } catch (error) {
      if (error instanceof SyntaxFault) return [];
      throw error;
    }
  });
}

/** The names of the variables that a definition may read. Any string may be a path or a template. */
export function variablesIn(value: Json): string[] {
  const filledIn = placeholdersIn(value).map(({ source, name, path }) =>
    source === 'vars' ? name : variableAt(path),
  );
  return [...filledIn, ...stringsIn(value).map(variableAt)].filter((name) => name !== undefined);
}

/** What is wrong with the first placeholder in a value that could never be filled in. */
export function placeholderMistake(value: Json): string | undefined {
  for (const { source, path } of placeholdersIn(value)) {
    const mistake = source === 'data' ? readMistake(path) : undefined;
    if (mistake) return `In {{${path}}}: ${mistake} For the braces themselves, write \\{{.`;
  }
  return undefined;
}
