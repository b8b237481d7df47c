import { parseNumber, type Json, type JsonObject } from '@penstock/json';
import { closedObject, oneOf, present, type Report } from '@penstock/validation';
import { Decimal } from 'decimal.js';
import { z } from 'zod';
import { compileReader } from '../paths/read';
import type { Scope } from '../runtime/scope';
import { invalidValue, missingValue } from '../runtime/step-error';
import { numberSchema, pathSchema } from '../schemas/fields';
import { describe } from '../values/describe';
import { asNumber, isNumber, type JsonNumber } from '../values/numbers';
import { addShort, isShort, multiplyShort } from './short-decimals';

/** No operand or result has more digits, or a larger exponent. */
const MOST_DIGITS = 300;
/** Of a quotient that does not end; as in IEEE 754 decimal128. */
const QUOTIENT_DIGITS = 34;

/** Wide enough that no sum or product of two numbers in range is rounded. */
const Exact = Decimal.clone({
  precision: 3 * MOST_DIGITS + 2,
  rounding: Decimal.ROUND_HALF_UP,
  toExpPos: MOST_DIGITS + 1,
});

/** A double stands for the decimal that it prints as. */
type Amount = Decimal | number;

interface Operation {
  arity: [least: number, most: number];
  takesLists?: true;
  /** Folds the operands from the left. */
  combine(left: Decimal, right: Decimal): Decimal;
  /** The same for doubles, where that is exact. */
  combineShort?: (left: number, right: number) => number | undefined;
}

const ADD: Operation = {
  arity: [1, Infinity],
  combine: (left, right) => left.plus(right),
  combineShort: addShort,
};

const OPERATIONS = new Map<string, Operation>([
  ['add', ADD],
  [
    'subtract',
    {
      arity: [2, Infinity],
      combine: (left, right) => left.minus(right),
      combineShort: (left, right) => addShort(left, -right),
    },
  ],
  [
    'multiply',
    {
      arity: [1, Infinity],
      combine: (left, right) => left.times(right),
      combineShort: multiplyShort,
    },
  ],
  ['divide', { arity: [2, Infinity], combine: divide }],
  ['round', { arity: [1, 2], combine: round }],
  ['min', overLists((left, right) => Exact.min(left, right), Math.min)],
  ['max', overLists((left, right) => Exact.max(left, right), Math.max)],
  ['sum', { ...ADD, takesLists: true }],
]);

function overLists(
  combine: Operation['combine'],
  combineShort: Operation['combineShort'],
): Operation {
  return { arity: [1, Infinity], takesLists: true, combine, combineShort };
}

function divide(dividend: Decimal, divisor: Decimal): Decimal {
  if (divisor.isZero()) throw invalidValue(`Cannot divide ${dividend.toString()} by zero`);
  const quotient = dividend.dividedBy(divisor);
  if (quotient.precision() <= MOST_DIGITS) return quotient;
  return quotient.toSignificantDigits(Math.max(QUOTIENT_DIGITS, dividend.precision(true)));
}

function round(value: Decimal, places: Decimal): Decimal {
  if (!places.isInteger() || places.abs().greaterThan(MOST_DIGITS)) {
    throw invalidValue(`Cannot round to ${places.toString()} places`);
  }
  return value.toNearest(new Exact(`1e${-places.toNumber()}`));
}

/** A `from`, a `value`, or an `op` with its `args`. */
export interface Computation {
  from?: string;
  value?: Operand;
  op?: string;
  args?: Operand[];
}

type Operand = JsonNumber | string | Computation | Operand[];

const NOT_AN_OPERAND = 'This must be a number, a { from } or another { op, args }.';

const operandSchema: z.ZodType<Operand> = z
  .lazy(() =>
    z.union(
      [
        numberSchema,
        z.string().refine((text) => asNumber(text) !== undefined, NOT_AN_OPERAND),
        z.array(operandSchema),
        computationSchema,
      ],
      NOT_AN_OPERAND,
    ),
  )
  .meta({ id: 'operand' });

export const computationSchema: z.ZodType<Computation> = closedObject(
  {
    from: pathSchema.optional(),
    value: operandSchema.optional(),
    op: oneOf('operation', [...OPERATIONS.keys(), 'count']).optional(),
    args: z.array(operandSchema).optional(),
  },
  checkForm,
).meta({ id: 'computation' });

function checkForm(computation: JsonObject, report: Report): void {
  const members = present(computation, ['from', 'value', 'op', 'args']).join();
  if (!['from', 'value', 'op,args'].includes(members)) {
    report('Give a from, a value, or an op with its args.');
    return;
  }
  const { op, args } = computation;
  if (typeof op !== 'string' || !Array.isArray(args)) return;
  const [least, most] = OPERATIONS.get(op)?.arity ?? [1, Infinity];
  if (args.length < least) report(`"${op}" takes at least ${least}.`, ['args']);
  if (args.length > most) report(`"${op}" takes at most ${most}.`, ['args']);
}

/** Decimal arithmetic, whose result is a JSON number. */
export function compileComputation(computation: Computation): (scope: Scope) => JsonNumber {
  const { name, read } = compileOperand(computation);
  return (scope) => toJsonNumber(toAmount(read(scope), name));
}

interface CompiledOperand {
  /** What a message calls it. */
  name: string;
  read: (scope: Scope) => Json | undefined;
}

function compileOperand(operand: Operand): CompiledOperand {
  if (isNumber(operand) || typeof operand === 'string') {
    return { name: 'An operand', read: () => operand };
  }
  if (Array.isArray(operand)) {
    const elements = operand.map(compileOperand);
    return { name: 'An operand', read: (scope) => elements.map(({ read }) => read(scope) ?? null) };
  }
  const { from, value, op = '', args = [] } = operand;
  if (value !== undefined) return compileOperand(value);
  if (from !== undefined) return { name: from, read: compileReader(from) };
  return { name: `The result of ${op}`, read: compileOperation(op, args.map(compileOperand)) };
}

function compileOperation(op: string, operands: CompiledOperand[]): (scope: Scope) => JsonNumber {
  if (op === 'count') {
    return (scope) => operands.reduce((sum, each) => sum + countOf(each, scope), 0);
  }
  const operation = OPERATIONS.get(op);
  if (!operation) throw new TypeError('A computation was compiled without being checked');
  const { combineShort, takesLists } = operation;
  const combine = (left: Amount, right: Amount): Amount =>
    (typeof left === 'number' && typeof right === 'number'
      ? combineShort?.(left, right)
      : undefined) ??
    inRange(operation.combine(toDecimal(left), toDecimal(right)), `The result of ${op}`);

  // A list never changes, so one fold serves every element of a `map` that asks for it.
  const folds = new WeakMap<Json[], Amount>();
  function fold(list: Json[], name: string): Amount {
    const folded =
      folds.get(list) ??
      list.map((each, index) => toAmount(each, `${name}[${index}]`)).reduce(combine);
    folds.set(list, folded);
    return folded;
  }

  return (scope) => {
    const amounts: Amount[] = [];
    for (const { name, read } of operands) {
      const value = read(scope);
      if (!takesLists || !Array.isArray(value)) amounts.push(toAmount(value, name));
      else if (value.length > 0) amounts.push(fold(value, name));
    }
    if (op === 'sum' || (op === 'round' && amounts.length === 1)) amounts.push(0);
    if (amounts.length === 0) throw invalidValue(`An empty list has no ${op}`);
    return toJsonNumber(amounts.reduce(combine));
  };
}

/** A list counts its elements, which need not be numbers. A number counts as one. */
function countOf({ name, read }: CompiledOperand, scope: Scope): number {
  const value = read(scope);
  if (Array.isArray(value)) return value.length;
  if (value === undefined || value === null) throw missingValue(name);
  if (asNumber(value) === undefined) {
    throw invalidValue(`${name} is ${describe(value)}, not a list`);
  }
  return 1;
}

function toAmount(value: Json | undefined, name: string): Amount {
  if (isShort(value)) return value + 0;
  if (value === undefined || value === null) throw missingValue(name);
  const number = asNumber(value);
  if (number === undefined) throw invalidValue(`${name} is ${describe(value)}, not a number`);
  return inRange(new Exact(String(number)), name);
}

function inRange(value: Decimal, name: string): Decimal {
  if (value.precision() <= MOST_DIGITS && Math.abs(value.e) <= MOST_DIGITS) return value;
  throw invalidValue(`${name} has more than the ${MOST_DIGITS} digits that compute allows`);
}

function toDecimal(value: Amount): Decimal {
  return typeof value === 'number' ? new Exact(String(value)) : value;
}

function toJsonNumber(value: Amount): JsonNumber {
  return typeof value === 'number' ? value : parseNumber(value.toString());
}
