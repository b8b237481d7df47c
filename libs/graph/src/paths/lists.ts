import type { Json } from '@penstock/json';
import type { Scope } from '../runtime/scope';
import { invalidValue } from '../runtime/step-error';
import { describe } from '../values/describe';
import { compileRequiredReader } from './read';

/** The reader fails the step unless the path holds a list. */
export function compileListReader(path: string): (scope: Scope) => Json[] {
  const read = compileRequiredReader(path);
  return (scope) => {
    const value = read(scope);
    if (Array.isArray(value)) return value;
    throw invalidValue(`${path} is ${describe(value)}, not a list`);
  };
}
