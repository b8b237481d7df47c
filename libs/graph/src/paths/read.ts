import { isJsonObject, ownMember, type Json } from '@penstock/json';
import type { Scope } from '../runtime/scope';
import { missingValue, UnsetVariable } from '../runtime/step-error';
import { countCharacters } from '../values/text';
import { indexOf, parsePath, variableAt, type Path } from './parse';

/** Gives `undefined` for what is missing. A variable that is not set fails the step. */
export type Reader = (scope: Scope) => Json | undefined;

const BUILT_IN_ROOTS = new Map<string, Reader>([
  ['$run', (scope) => ({ id: scope.run.id })],
  ['$now', (scope) => scope.run.now],
  ['$event', (scope) => scope.run.event],
  ['$error', (scope) => scope.error],
  ['$element', (scope) => scope.element],
  ['$root', (scope) => scope.data],
]);

export const BUILT_IN_NAMES = [...BUILT_IN_ROOTS.keys(), '$vars'];

export function builtInRoot(path: Path): Reader | undefined {
  return path.startsQuoted ? undefined : BUILT_IN_ROOTS.get(path.segments[0]);
}

export function compileReader(text: string): Reader {
  return compilePath(text, false);
}

/** For a value that is passed on as it is. */
export function compileCopier(text: string): Reader {
  return compilePath(text, true);
}

function compilePath(text: string, isCopy: boolean): Reader {
  const path = parsePath(text);
  const [first, ...rest] = path.segments;
  if (first === '$root' && !path.startsQuoted && rest.length > 0) {
    // As if from outside any `where`, so that a `map`'s element can be reached too.
    const read = compilePath(
      rest.map((segment) => `[${JSON.stringify(segment)}]`).join(''),
      isCopy,
    );
    return (scope) => read({ ...scope, element: undefined });
  }
  const variable = variableAt(text);
  const readRoot: Reader =
    variable === undefined
      ? (builtInRoot(path) ?? ((scope) => rootMember(scope, first)))
      : (scope) => variablesWith(scope, variable);
  return compileBelow(readRoot, rest, isCopy);
}

/** Reads the members that lie below what another reader gives. */
export function compileBelow(readRoot: Reader, segments: string[], isCopy = false): Reader {
  const steps = segments.map((segment) => ({ segment, isInherited: segment in Object.prototype }));
  return (scope) => {
    let value = readRoot(scope);
    for (const { segment, isInherited } of steps) {
      // Only a name that every object has, such as `constructor`, needs the slower look.
      if (!isInherited && isJsonObject(value)) value = value[segment];
      else {
        if (typeof value === 'string') scope.run.onUse?.(value);
        value = member(value, segment);
      }
    }
    if (!isCopy) scope.run.onUse?.(value);
    if (typeof value === 'object' && value !== null) scope.drafts.release();
    return value;
  };
}

/** The reader fails the step if the value is missing. `null` is a value. */
export function compilePresentReader(
  path: string,
  read = compileReader(path),
): (scope: Scope) => Json {
  return (scope) => {
    const value = read(scope);
    if (value === undefined) throw missingValue(path);
    return value;
  };
}

/** The reader fails the step if the value is missing or `null`. */
export function compileRequiredReader(path: string): (scope: Scope) => Json {
  const read = compileReader(path);
  return (scope) => {
    const value = read(scope);
    if (value === undefined || value === null) throw missingValue(path);
    return value;
  };
}

/** `$vars`. If an unset limit counted as absent, the rule that reads it could pass everything. */
function variablesWith(scope: Scope, name: string): Json | undefined {
  const { variables, edition } = scope.run;
  if (edition === 1) return rootMember(scope, '$vars');
  if (!Object.hasOwn(variables, name)) throw new UnsetVariable(name);
  return variables;
}

function rootMember(scope: Scope, name: string): Json | undefined {
  if (scope.element !== undefined) return member(scope.element, name);
  for (let binding = scope.binding; binding; binding = binding.outer) {
    if (binding.name === name) return binding.value;
  }
  return ownMember(scope.data, name);
}

export function member(value: Json | undefined, segment: string): Json | undefined {
  if (isJsonObject(value)) return ownMember(value, segment);
  if (Array.isArray(value)) {
    if (segment === 'length') return value.length;
    const index = indexOf(segment);
    return index === undefined ? undefined : value[index];
  }
  return typeof value === 'string' && segment === 'length' ? countCharacters(value) : undefined;
}
