import type { Json } from '@penstock/json';
import { toAmount, toJsonNumber } from '../arithmetic/amounts';
import { compileOperation, max, min, round, sum, type Operation } from '../arithmetic/operations';
import type { Scope } from '../runtime/scope';
import { UnsetVariable } from '../runtime/step-error';
import { distinct } from '../values/membership';
import { isVariable, listArgument, type Argument, type FormulaFunction } from './arguments';
import { TEXT_FUNCTIONS } from './text-functions';
import { TIME_FUNCTIONS } from './time-functions';

export function arithmetic(operation: Operation): FormulaFunction {
  return {
    arity: operation.arity,
    work: 2,
    compile: (...operands) => compileOperation(operation, operands, { isMetered: true }),
  };
}

function ofOneNumber(method?: 'floor' | 'ceil' | 'abs'): FormulaFunction {
  return {
    arity: [1, 1],
    work: 5,
    compile:
      ({ name, read }) =>
      (scope) => {
        const amount = toAmount(read(scope), name);
        if (!method) return toJsonNumber(amount);
        return toJsonNumber(
          typeof amount === 'number' ? Math[method](amount) + 0 : amount[method](),
        );
      },
  };
}

/** Where the author asks about absence, a variable that is not set is absent like anything else. */
function readIfSet(argument: Argument, scope: Scope): Json | undefined {
  try {
    return argument.read(scope);
  } catch (error) {
    if (!(error instanceof UnsetVariable && isVariable(argument))) throw error;
    scope.run.work.spend(50);
    return undefined;
  }
}

const OTHER_FUNCTIONS: Record<string, FormulaFunction> = {
  sum: arithmetic(sum),
  min: arithmetic(min),
  max: arithmetic(max),
  round: arithmetic(round),
  floor: ofOneNumber('floor'),
  ceil: ofOneNumber('ceil'),
  abs: ofOneNumber('abs'),
  number: ofOneNumber(),

  count: {
    arity: [1, 1],
    compile(list) {
      const read = listArgument(list);
      return (scope) => read(scope).length;
    },
  },

  distinct: {
    arity: [1, 1],
    compile(list) {
      const read = listArgument(list);
      return (scope) => {
        const elements = read(scope);
        scope.run.work.spend(10 * elements.length);
        scope.run.work.spendOnWhole(elements);
        return distinct(elements);
      };
    },
  },

  coalesce: {
    arity: [2, Infinity],
    compile:
      (...choices) =>
      (scope) => {
        let value: Json | undefined;
        for (const choice of choices) value ??= readIfSet(choice, scope);
        return value;
      },
  },

  exists: {
    arity: [1, 1],
    compile: (value) => (scope) => (readIfSet(value, scope) ?? null) !== null,
  },
};

export const FUNCTIONS: ReadonlyMap<string, FormulaFunction> = new Map(
  Object.entries({ ...OTHER_FUNCTIONS, ...TEXT_FUNCTIONS, ...TIME_FUNCTIONS }),
);
