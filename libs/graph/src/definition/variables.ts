import { isJsonObject, type Json } from '@penstock/json';
import { variablesInFormula } from '../formulas/formula';
import { variablesIn } from '../templates/placeholders';

/** The names of the variables that a definition may read, in its paths, templates and formulas. */
export function variablesReadBy(definition: Json): string[] {
  return [...variablesIn(definition), ...formulasIn(definition).flatMap(variablesInFormula)];
}

function formulasIn(value: Json): string[] {
  if (Array.isArray(value)) return value.flatMap(formulasIn);
  if (!isJsonObject(value)) return [];
  const inner = Object.values(value).flatMap(formulasIn);
  return typeof value.formula === 'string' ? [value.formula, ...inner] : inner;
}
