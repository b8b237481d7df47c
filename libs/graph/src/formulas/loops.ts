import type { Json } from '@penstock/json';
import { quantifier, type Decide } from '../logic/decide';
import type { Reader } from '../paths/read';
import type { Scope } from '../runtime/scope';
import { atElement, missingValue } from '../runtime/step-error';
import { listArgument, type Argument, type Read } from './arguments';
import type { Slot } from './paths';

/** What `.map(x, f)` and its like go through. */
export interface Loop {
  list: Argument;
  slot: Slot;
  /** What one element costs a run. */
  work: number;
}

export const LOOP_NAMES = ['map', 'filter', 'exists', 'all'];

/** `produce` gives what the new list has for an element, or `undefined` to leave it out. */
function producing(
  { list, slot, work }: Loop,
  produce: (scope: Scope) => Json | undefined,
): Reader {
  const readList = listArgument(list);
  return (scope) => {
    const elements = readList(scope);
    scope.run.work.spend(work * elements.length);
    const results: Json[] = [];
    let index = 0;
    try {
      for (; index < elements.length; index++) {
        slot.value = elements[index] ?? null;
        const result = produce(scope);
        if (result !== undefined) results.push(result);
      }
    } catch (error) {
      throw atElement(error, list.name, index);
    } finally {
      slot.value = null;
    }
    return results;
  };
}

export function mapping(loop: Loop, { name, read }: Argument): Reader {
  return producing(loop, (scope) => {
    const value = read(scope);
    if (value === undefined) throw missingValue(name);
    // Elements may share one large value, and so make a list far larger than the work that it took.
    if (typeof value === 'object') scope.run.work.spendOnWhole(value);
    return value;
  });
}

export function filtering(loop: Loop, isKept: Read<boolean>): Reader {
  return producing(loop, (scope) => (isKept(scope) ? loop.slot.value : undefined));
}

export function quantifying(
  { list, slot, work }: Loop,
  op: 'some' | 'every',
  test: Decide,
): Decide {
  return quantifier({
    field: list.name,
    op,
    read: listArgument(list),
    decideElement(scope, element, findings) {
      scope.run.work.spend(work);
      slot.value = element;
      const result = test(scope, findings);
      slot.value = null;
      return result;
    },
    restate: (elementPath, field) => `${elementPath}: ${field}`,
  });
}
