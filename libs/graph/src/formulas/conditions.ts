import { comparison, type Decide } from '../logic/decide';
import { undecidable } from '../logic/explain';
import type { Finding } from '../logic/truth';
import type { Reader } from '../paths/read';
import { isValueFault } from '../runtime/step-error';
import { SHORTEST_INDEXED } from '../values/membership';
import { argumentOf, isVariable, type Argument, type Read } from './arguments';
import { FormulaFault } from './reader';

/** Each operator of a formula that compares, with its name in a structured condition. */
export const COMPARISONS = new Map([
  ['==', 'eq'],
  ['!=', 'ne'],
  ['<', 'lt'],
  ['<=', 'lte'],
  ['>', 'gt'],
  ['>=', 'gte'],
  ['in', 'in'],
]);

/** What a run pays for a failure that it goes on from. */
const FAULT_WORK = 100;

export function comparing(op: string, left: Argument, right: Argument): Decide {
  if (typeof right.constant === 'boolean' && isVariable(left)) {
    const message = `A variable is text, so it never equals ${right.name}. Put the value in quotes.`;
    throw new FormulaFault(right.offset, message);
  }
  const other = { name: right.name, read: metered(right, op === 'in') };
  return comparison({
    field: left.name,
    read: metered(left, false),
    op,
    ...(right.constant === undefined ? { other } : { constant: right.constant }),
  });
}

/** Lists and objects are compared deeply, but a long list is searched by an index. */
function metered({ read }: Argument, isSearched: boolean): Reader {
  return (scope) => {
    const value = read(scope);
    const isIndexed = isSearched && Array.isArray(value) && value.length >= SHORTEST_INDEXED;
    if (typeof value === 'object' && !isIndexed) scope.run.work.spendOnWhole(value);
    return value;
  };
}

const truthArgument = argumentOf('true or false', (value) =>
  typeof value === 'boolean' ? value : undefined,
);

/** A value that stands where a condition should. */
export function beingTrue(value: Argument): Decide {
  return comparison({ field: value.name, read: truthArgument(value), op: 'eq', constant: true });
}

/** An operand that is absent or of the wrong kind makes the condition unknown. */
export function unknownOnFault(field: string, decide: Decide): Decide {
  return (scope, findings) => {
    try {
      return decide(scope, findings);
    } catch (error) {
      if (!isValueFault(error)) throw error;
      scope.run.work.spend(FAULT_WORK);
      const { message: why, errorClass } = error;
      findings.push({
        field,
        op: 'eq',
        value: true,
        actual: null,
        result: 'unknown',
        why,
        errorClass,
      });
      return 'unknown';
    }
  };
}

/** A condition that stands where a value should. If it is unknown, the step fails for the cause. */
export function decided(decide: Decide): Read<boolean> {
  return (scope) => {
    const findings: Finding[] = [];
    const result = decide(scope, findings);
    if (result === 'unknown') throw undecidable(findings);
    return result;
  };
}
