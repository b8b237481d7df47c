import { isJsonObject, type Json } from '@penstock/json';
import { unknownName } from '@penstock/validation';
import { keyText } from '../paths/keys';
import { readMistake } from '../paths/mistakes';
import { printSegments } from '../paths/parse';
import { BUILT_IN_NAMES, compileBelow, compileReader, member, type Reader } from '../paths/read';
import { invalidValue } from '../runtime/step-error';
import { describe } from '../values/describe';
import { isNumber } from '../values/numbers';
import { wholeArgument, type Argument } from './arguments';
import { FormulaFault } from './reader';
import type { Expression } from './syntax';

/** The names that may start with "$". `$index` is set by a rule with `each`. */
const DOLLAR_NAMES = [...BUILT_IN_NAMES, '$index'];

/** The element that a `map` or its like is at. A formula is worked out in one go, so runs can share it. */
export interface Slot {
  value: Json;
}

/** The elements that are in sight, by the names that the formula gives them. */
export type Slots = ReadonlyMap<string, Slot>;

/** Splits `a.b[0]` into `a`, and the members below it that are written out. */
export function pathOf(expression: Expression): { root: Expression; segments: string[] } {
  const segments: string[] = [];
  let root = expression;
  while (root.kind === 'member') {
    const [object, key] = root.parts;
    const value = key.kind === 'constant' ? key.value : null;
    if (typeof value !== 'string' && !Number.isInteger(value)) break;
    segments.unshift(keyText(value));
    root = object;
  }
  return { root, segments };
}

/** Reads a path that starts with a name. */
export function compilePath(
  name: string,
  segments: string[],
  slots: Slots,
  offset: number,
): Reader {
  const slot = slots.get(name);
  if (slot) return compileBelow(() => slot.value, segments);

  const path = name + printSegments(segments, () => false);
  const mistake = readMistake(path);
  if (mistake) throw new FormulaFault(offset, mistake);
  // A misspelt `$vars` would read the input, which the caller writes.
  if (name.startsWith('$') && !DOLLAR_NAMES.includes(name)) {
    throw new FormulaFault(offset, unknownName('name', name, DOLLAR_NAMES));
  }
  return compileReader(path);
}

/** Reads `list[i]` or `object[key]`. As with a path, what is not there is absent. */
export function compileLookup(container: Argument, key: Argument): Reader {
  return (scope) => {
    const [within, wanted] = [container.read(scope), key.read(scope) ?? null];
    if (wanted === null) return undefined;
    if (Array.isArray(within)) {
      return within[
        wholeArgument({ name: key.name, read: () => wanted }, -Infinity, Infinity)(scope)
      ];
    }
    if (typeof wanted !== 'string' && !isNumber(wanted)) {
      throw invalidValue(`${key.name} is ${describe(wanted)}, not text or a number`);
    }
    if (!isJsonObject(within)) return undefined;
    const asWritten = member(within, String(wanted));
    const found = asWritten === undefined ? member(within, keyText(wanted)) : asWritten;
    scope.run.onUse?.(found);
    return found;
  };
}
