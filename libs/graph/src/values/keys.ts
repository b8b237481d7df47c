import { printJson, type Json } from '@penstock/json';
import { nameSchema } from '../definition/schema-parts';
import type { Scope } from '../interpreter/scope';
import { invalidValue, missingValue } from '../interpreter/step-error';
import { compileReader } from '../paths/read';
import { describe } from './describe';
import { digitsOf, isNumber } from './numbers';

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
