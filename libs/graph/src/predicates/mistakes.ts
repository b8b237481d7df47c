import { printJson, type Json } from '@penstock/json';
import type { Operator } from '../logic/operators';
import { variableAt } from '../paths/parse';
import { placeholdersIn, variablesIn } from '../templates/placeholders';
import { preview } from '../values/describe';
import { asInstant } from '../values/instants';
import { asNumber, isNumber } from '../values/numbers';
import { asTimeOfDay } from '../values/times-of-day';

interface Comparison {
  field: Json | undefined;
  op: string;
  value: Json;
}

/** Why a comparison with a constant would give the same answer for every input. */
export function comparisonMistake(
  { field, op, value }: Comparison,
  { takes }: Operator,
): string | undefined {
  const [variable] = variablesIn(value);
  if (variable !== undefined) return notFilledIn(`$vars.${variable}`);

  if (takes === 'ordered' && !isOrdered(value)) {
    const [placeholder] = placeholdersIn(value);
    if (placeholder) return notFilledIn(placeholder.path);
    return (
      `"${op}" can never hold with ${printJson(preview(value))}. It takes a number such as 1000.5, ` +
      'a date such as 2027-03-01, or a time of day such as 17:00.'
    );
  }
  if (op === 'in' && Array.isArray(value) && value.length === 0) {
    return '"in" can never hold with an empty list.';
  }
  const readsVariable = typeof field === 'string' && variableAt(field) !== undefined;
  if (readsVariable && (op === 'eq' || op === 'ne') && !isTextOrNumber(value)) {
    return `A variable is text, so it never equals ${printJson(preview(value))}. Put the value in quotes.`;
  }
  return undefined;
}

function notFilledIn(path: string): string {
  return `A value is compared as it is written, and nothing is filled in. Write valueFrom: ${path}.`;
}

function isOrdered(value: Json): boolean {
  return (asNumber(value) ?? asInstant(value) ?? asTimeOfDay(value)) !== undefined;
}

function isTextOrNumber(value: Json): boolean {
  return typeof value === 'string' || isNumber(value);
}
