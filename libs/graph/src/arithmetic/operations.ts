import type { Json } from '@penstock/json';
import { Decimal } from 'decimal.js';
import type { Reader } from '../paths/read';
import type { Scope } from '../runtime/scope';
import { invalidValue } from '../runtime/step-error';
import type { JsonNumber } from '../values/numbers';
import {
  Exact,
  inRange,
  MOST_DIGITS,
  toAmount,
  toDecimal,
  toJsonNumber,
  type Amount,
} from './amounts';
import { addShort, divideShort, isShort, multiplyShort, roundShort } from './short-decimals';

/** The significant digits of a quotient that does not end, as in IEEE 754 decimal128. */
const QUOTIENT_DIGITS = 34;

/** What an operation on decimals costs a run, for every seven digits of its operands. */
const DECIMAL_WORK = 15;

export interface Operation {
  name: string;
  arity: [least: number, most: number];
  takesLists?: true;
  /** It follows the operands if there are fewer than two. */
  defaultOperand?: number;
  /** Folds the operands from the left. */
  combine(left: Decimal, right: Decimal): Decimal;
  /** The same for doubles, where that is exact. */
  combineShort?: (left: number, right: number) => number | undefined;
}

export const add: Operation = {
  name: 'add',
  arity: [1, Infinity],
  combine: (left, right) => left.plus(right),
  combineShort: addShort,
};

export const subtract: Operation = {
  name: 'subtract',
  arity: [2, Infinity],
  combine: (left, right) => left.minus(right),
  combineShort: (left, right) => addShort(left, -right),
};

export const multiply: Operation = {
  name: 'multiply',
  arity: [1, Infinity],
  combine: (left, right) => left.times(right),
  combineShort: multiplyShort,
};

/** Its precision is set for each division. */
const Truncated = Exact.clone({ rounding: Decimal.ROUND_DOWN });

export const divide: Operation = {
  name: 'divide',
  arity: [2, Infinity],
  combine(dividend, divisor) {
    const kept = Math.max(QUOTIENT_DIGITS, dividend.precision(true));
    // A quotient that ends has at most three more digits for each of the divisor's.
    Truncated.set({ precision: kept + 3 * divisor.precision() + 1 });
    const quotient = new Exact(Truncated.div(dividend, nonZero(divisor, dividend)));
    const ends = quotient.precision() <= MOST_DIGITS && quotient.times(divisor).equals(dividend);
    return ends ? quotient : quotient.toSignificantDigits(kept);
  },
  combineShort: divideShort,
};

/** It has the sign of the dividend. */
export const remainder: Operation = {
  name: 'remainder',
  arity: [2, 2],
  combine: (dividend, divisor) => dividend.modulo(nonZero(divisor, dividend)),
  combineShort: (dividend, divisor) =>
    Number.isInteger(dividend) && Number.isInteger(divisor) && divisor !== 0
      ? (dividend % divisor) + 0
      : undefined,
};

function nonZero(divisor: Decimal, dividend: Decimal): Decimal {
  if (divisor.isZero()) throw invalidValue(`Cannot divide ${dividend.toString()} by zero`);
  return divisor;
}

export const round: Operation = {
  name: 'round',
  arity: [1, 2],
  defaultOperand: 0,
  combine(value, places) {
    if (!places.isInteger() || places.abs().greaterThan(MOST_DIGITS)) {
      throw invalidValue(`Cannot round to ${places.toString()} places`);
    }
    return value.toNearest(new Exact(`1e${-places.toNumber()}`));
  },
  combineShort: roundShort,
};

export const sum: Operation = { ...add, name: 'sum', takesLists: true, defaultOperand: 0 };

function extreme(name: 'min' | 'max'): Operation {
  const combine: Operation['combine'] = (left, right) => Exact[name](left, right);
  return { name, arity: [1, Infinity], takesLists: true, combine, combineShort: Math[name] };
}

export const [min, max] = [extreme('min'), extreme('max')];

export interface Operand {
  /** What a message calls it. */
  name: string;
  read: Reader;
}

/** Decimal arithmetic, whose result is a JSON number. A formula's is metered, and `compute`'s is not. */
export function compileOperation(
  operation: Operation,
  operands: Operand[],
  { isMetered = false } = {},
): (scope: Scope) => JsonNumber {
  const { combineShort, takesLists, defaultOperand } = operation;
  const resultName = `The result of ${operation.name}`;

  function combine(left: Amount, right: Amount, { run }: Scope): Amount {
    const areShort = typeof left === 'number' && typeof right === 'number';
    const short = areShort ? combineShort?.(left, right) : undefined;
    if (short !== undefined) return short;
    const [first, second] = [toDecimal(left), toDecimal(right)];
    const result = inRange(operation.combine(first, second), resultName);
    if (isMetered) {
      run.work.spend(DECIMAL_WORK * (first.d.length + second.d.length + result.d.length));
    }
    return result;
  }

  // A list never changes, so one fold serves every element of a `map` that asks for it.
  const folds = new WeakMap<Json[], Amount>();
  function fold(list: Json[], name: string, scope: Scope): Amount | undefined {
    let folded = folds.get(list);
    if (folded !== undefined) return folded;
    if (isMetered) scope.run.work.spend(list.length);
    for (const [index, element] of list.entries()) {
      const amount = isShort(element) ? element + 0 : toAmount(element, `${name}[${index}]`);
      folded = folded === undefined ? amount : combine(folded, amount, scope);
    }
    if (folded !== undefined) folds.set(list, folded);
    return folded;
  }

  return (scope) => {
    let result: Amount | undefined;
    let count = 0;
    for (const { name, read } of operands) {
      const value = read(scope);
      const amount =
        takesLists && Array.isArray(value) ? fold(value, name, scope) : toAmount(value, name);
      if (amount === undefined) continue;
      result = result === undefined ? amount : combine(result, amount, scope);
      count++;
    }
    if (count < 2 && defaultOperand !== undefined) {
      result = combine(result ?? 0, defaultOperand, scope);
    }
    if (result === undefined) throw invalidValue(`An empty list has no ${operation.name}`);
    return toJsonNumber(result);
  };
}
