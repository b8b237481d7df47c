import { printJson, type Json } from '@penstock/json';
import { nameSchema } from '@penstock/validation';
import type { Scope } from '../runtime/scope';
import { invalidValue, missingValue } from '../runtime/step-error';
import { describe } from '../values/describe';
import { digitsOf, isNumber } from '../values/numbers';
import { compileReader } from './read';

const keyValueSchema = nameSchema();

/** A value as a key. A number and the string of its digits are the same key. */
export function keyText(value: Json): string {
  if (typeof value === 'string') return value.normalize();
  return isNumber(value) ? digitsOf(value) : printJson(value);
}

/** The reader fails the step unless the path holds what a subject can be known by. */
export function compileKeyReader(path: string): (scope: Scope) => string {
  const read = compileReader(path);
  return (scope) => {
    const value = read(scope) ?? '';
    if (value === '') throw missingValue(path);
    const text = keyText(value);
    const isScalar = typeof value === 'string' || isNumber(value);
    if (isScalar && keyValueSchema.safeParse(text).success) return text;
    throw invalidValue(`${path} is ${describe(value)}, not a number or a short line of text`);
  };
}
