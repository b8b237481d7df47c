import type { Json } from '@penstock/json';
import type { Scope } from '../interpreter/scope';
import { invalidValue, missingValue } from '../interpreter/step-error';
import { describe } from '../values/describe';
import { compileReader } from './read';

/** The reader fails the step unless the path holds a list. */
export function compileListReader(path: string): (scope: Scope) => Json[] {
  const read = compileReader(path);
  return (scope) => {
    const value = read(scope);
    if (Array.isArray(value)) return value;
    if (value === undefined || value === null) throw missingValue(path);
    throw invalidValue(`${path} is ${describe(value)}, not a list`);
  };
}
