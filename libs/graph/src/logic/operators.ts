import { isJsonObject, type Json } from '@penstock/json';
import { SyntaxFault } from '../paths/parse';
import type { Edition } from '../runtime/edition';
import { equal } from '../values/equality';
import { asInstant, compareInstants } from '../values/instants';
import { includes } from '../values/membership';
import { asNumber, compareNumbers, digitsOf, isNumber } from '../values/numbers';
import { comparable, normalized } from '../values/text';
import { asTimeOfDay } from '../values/times-of-day';
import { compilePattern } from './patterns';

/** An unknown result: the side at fault, and what is wrong with it. */
export interface Undecided {
  side: 'field' | 'value';
  fault: string;
}

/** Tests a field. A missing one arrives as null. */
export type Test = (actual: Json, edition: Edition) => boolean | Undecided;

export interface Operator {
  /** What `value` must be. A flag may be left out, and inverts the test when false. */
  takes: 'any' | 'ordered' | 'list' | 'pattern' | 'flag';
  /** Completes "<field> must …". */
  phrase: string;
  /** Does once what depends only on the other side. */
  prepare(value: Json, ignoreCase: boolean): Test;
}

const eq: Operator = {
  takes: 'any',
  phrase: 'be',
  prepare: (value, ignoreCase) => (actual) => equal(actual, value, ignoreCase),
};

const isIn: Operator = {
  takes: 'list',
  phrase: 'be one of',
  prepare(list, ignoreCase) {
    if (list === null) return () => false;
    if (!Array.isArray(list)) return () => ({ side: 'value', fault: 'not a list' });
    return (actual) => includes(list, actual, ignoreCase);
  },
};

const contains: Operator = {
  takes: 'any',
  phrase: 'contain',
  prepare: (value, ignoreCase) => (actual) => {
    if (Array.isArray(actual)) return includes(actual, value, ignoreCase);
    if (typeof actual !== 'string' || typeof value !== 'string') return false;
    return comparable(actual, ignoreCase).includes(comparable(value, ignoreCase));
  },
};

const regex: Operator = {
  takes: 'pattern',
  phrase: 'match',
  prepare(value, ignoreCase) {
    if (value === null) return () => false;
    const notPattern: Test = () => ({ side: 'value', fault: 'not an RE2 pattern' });
    if (typeof value !== 'string') return notPattern;
    try {
      const pattern = compilePattern(value, ignoreCase);
      return (actual) => {
        if (isNumber(actual)) return pattern.test(digitsOf(actual));
        return typeof actual === 'string' && pattern.test(normalized(actual));
      };
    } catch (error) {
      if (error instanceof SyntaxFault) return notPattern;
      throw error;
    }
  },
};

function opposite(operator: Operator, phrase: string): Operator {
  return {
    takes: operator.takes,
    phrase,
    prepare(value, ignoreCase) {
      const test = operator.prepare(value, ignoreCase);
      return (actual, edition) => {
        const result = test(actual, edition);
        return typeof result === 'boolean' ? !result : result;
      };
    },
  };
}

function ordering(phrase: string, accepts: (order: number) => boolean): Operator {
  return {
    takes: 'ordered',
    phrase,
    prepare(value) {
      if (value === null) return () => false;
      const number = asNumber(value);
      const instant = asInstant(value);
      const time = asTimeOfDay(value);
      return (actual, edition) => {
        if (actual === null) return false;
        const actualNumber = asNumber(actual);
        if (actualNumber !== undefined && number !== undefined) {
          return accepts(compareNumbers(actualNumber, number));
        }
        const actualInstant = asInstant(actual);
        if (actualInstant && instant) return accepts(compareInstants(actualInstant, instant));
        if (time !== undefined && edition > 1) {
          const actualTime = asTimeOfDay(actual);
          if (actualTime === undefined) return { side: 'field', fault: 'not a time of day' };
          return accepts(actualTime - time);
        }

        const fault = 'not a number or a date';
        if (actualNumber === undefined && !actualInstant) return { side: 'field', fault };
        if (number === undefined && !instant) return { side: 'value', fault };
        return { side: 'field', fault: instant ? 'not a date' : 'not a number' };
      };
    },
  };
}

function flag(phrase: string, holds: (actual: Json) => boolean): Operator {
  return {
    takes: 'flag',
    phrase,
    prepare: (value) => (value === false ? (actual) => !holds(actual) : holds),
  };
}

function isEmpty(value: Json): boolean {
  if (typeof value === 'string') return value.trim() === '';
  if (Array.isArray(value)) return value.length === 0;
  return value === null || (isJsonObject(value) && Object.keys(value).length === 0);
}

/** Every operator but `some` and `every`, which hold a predicate of their own. */
export const OPERATORS = new Map<string, Operator>([
  ['eq', eq],
  ['ne', opposite(eq, 'differ from')],
  ['gt', ordering('be more than', (order) => order > 0)],
  ['gte', ordering('be at least', (order) => order >= 0)],
  ['lt', ordering('be less than', (order) => order < 0)],
  ['lte', ordering('be at most', (order) => order <= 0)],
  ['in', isIn],
  ['nin', opposite(isIn, 'be none of')],
  ['exists', flag('exist', (actual) => actual !== null)],
  ['empty', flag('be empty', isEmpty)],
  ['contains', contains],
  ['regex', regex],
]);
