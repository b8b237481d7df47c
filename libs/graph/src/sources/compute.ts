import type { JsonObject } from '@penstock/json';
import { closedObject, oneOf, present, type Report } from '@penstock/validation';
import { z } from 'zod';
import { toAmount, toJsonNumber } from '../arithmetic/amounts';
import {
  add,
  compileOperation,
  divide,
  max,
  min,
  multiply,
  round,
  subtract,
  sum,
  type Operand as CompiledOperand,
} from '../arithmetic/operations';
import { compileReader } from '../paths/read';
import type { Scope } from '../runtime/scope';
import { invalidValue, missingValue } from '../runtime/step-error';
import { numberSchema, pathSchema } from '../schemas/fields';
import { describe } from '../values/describe';
import { asNumber, isNumber, type JsonNumber } from '../values/numbers';

const OPERATIONS = new Map(
  [add, subtract, multiply, divide, round, min, max, sum].map((each) => [each.name, each]),
);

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
  return { name: `The result of ${op}`, read: compileNamed(op, args.map(compileOperand)) };
}

function compileNamed(op: string, operands: CompiledOperand[]): (scope: Scope) => JsonNumber {
  if (op === 'count') {
    return (scope) => operands.reduce((count, each) => count + countOf(each, scope), 0);
  }
  const operation = OPERATIONS.get(op);
  if (!operation) throw new TypeError('A computation was compiled without being checked');
  return compileOperation(operation, operands);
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
