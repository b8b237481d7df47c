import { isJsonObject, type Json } from '@penstock/json';
import { pathsInFormula } from '../formulas/formula';
import { variablesIn } from '../templates/placeholders';

/** The names of the variables that a definition may read, in its paths, templates and formulas. */
export function variablesReadBy(definition: Json): string[] {
  const paths = formulasIn(definition).flatMap(pathsInFormula);
  return [
    ...variablesIn(definition),
    ...paths.flatMap(([root, name]) => (root === '$vars' && name) || []),
  ];
}

function formulasIn(value: Json): string[] {
  if (Array.isArray(value)) return value.flatMap(formulasIn);
  if (!isJsonObject(value)) return [];
  const inner = Object.values(value).flatMap(formulasIn);
  return typeof value.formula === 'string' ? [value.formula, ...inner] : inner;
}
