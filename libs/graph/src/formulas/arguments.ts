import type { Json } from '@penstock/json';
import { toAmount, toDecimal } from '../arithmetic/amounts';
import type { Operand } from '../arithmetic/operations';
import { SyntaxFault } from '../paths/parse';
import type { Reader } from '../paths/read';
import type { Scope } from '../runtime/scope';
import { invalidValue, missingValue } from '../runtime/step-error';
import { describe } from '../values/describe';
import { digitsOf, isNumber } from '../values/numbers';
import { FormulaFault } from './reader';

/** A compiled part of a formula. */
export interface Argument extends Operand {
  /** Where it starts in the formula's text. */
  offset: number;
  /** Its value, if that is written in the formula. */
  constant?: Json;
}

export interface FormulaFunction {
  arity: [least: number, most: number];
  /** What one call costs a run, apart from going through long texts and lists. The default is 1. */
  work?: number;
  compile(...args: Argument[]): Reader;
}

export type Read<T> = (scope: Scope) => T;

/** Whether an argument is one variable and nothing more, as in `$vars.MAX` or `$vars['MAX']`. */
export function isVariable({ name }: Argument): boolean {
  return /^\$vars\W+[\w-]+\W*$/.test(name);
}

/** Gives a value of some kind, or `undefined` if it is of another. */
type Convert<T> = (value: Json) => T | undefined;

/** Fails the step unless the value is of a kind, such as "a list". */
export function required<T>(
  value: Json | undefined,
  name: string,
  kind: string,
  as: Convert<T>,
): T {
  if (value === undefined || value === null) throw missingValue(name);
  const converted = as(value);
  if (converted === undefined) throw invalidValue(`${name} is ${describe(value)}, not ${kind}`);
  return converted;
}

export function argumentOf<T>(kind: string, as: Convert<T>): (argument: Operand) => Read<T> {
  return ({ name, read }) =>
    (scope) =>
      required(read(scope), name, kind, as);
}

export const textArgument = argumentOf('text', (value) =>
  typeof value === 'string' ? value : undefined,
);

export const listArgument = argumentOf('a list', (value) =>
  Array.isArray(value) ? value : undefined,
);

export function asSpelt(value: Json): string | undefined {
  if (isNumber(value)) return digitsOf(value);
  return typeof value === 'object' ? undefined : String(value);
}

/** Text, or a number or a truth value as it is spelt. */
export const speltArgument = argumentOf('text or a number', asSpelt);

export function wholeArgument({ name, read }: Operand, least: number, most: number): Read<number> {
  return (scope) => {
    const value = read(scope);
    const amount = toAmount(value, name);
    const isWhole =
      typeof amount === 'number' ? Number.isInteger(amount) : toDecimal(amount).isInteger();
    const whole = Number(amount);
    if (isWhole && whole >= least && whole <= most) return whole;
    const range = most === Infinity ? `, ${least} or more` : ` from ${least} to ${most}`;
    throw invalidValue(`${name} is ${describe(value)}, not a whole number${isWhole ? range : ''}`);
  };
}

/** Parsing a pattern, or looking for a time zone, costs a run this much. */
const PARSING_WORK = 500;

/**
 * For text with a syntax of its own, such as a pattern. If it is written in the formula, it is parsed
 * once, and a mistake in it refuses the save. `parse` throws a `SyntaxFault`.
 */
export function parsedArgument<T>(argument: Argument, parse: (text: string) => T): Read<T> {
  const attempt = (text: string, toError: (message: string) => Error) => {
    try {
      return parse(text);
    } catch (error) {
      throw error instanceof SyntaxFault ? toError(error.message) : error;
    }
  };
  const { name, constant, offset } = argument;
  if (typeof constant === 'string') {
    const parsed = attempt(constant, (message) => new FormulaFault(offset, message));
    return () => parsed;
  }

  const readText = textArgument(argument);
  // The elements of a list mostly share one. The memory is the run's, so that its cost is repeatable.
  const latest = new WeakMap<object, { text: string; parsed: T }>();
  return (scope) => {
    const text = readText(scope);
    const known = latest.get(scope.run);
    if (known?.text === text) return known.parsed;
    scope.run.work.spend(PARSING_WORK + 10 * text.length);
    const parsed = attempt(text, (message) =>
      invalidValue(`${name} is ${describe(text)}. ${message}`),
    );
    latest.set(scope.run, { text, parsed });
    return parsed;
  };
}
