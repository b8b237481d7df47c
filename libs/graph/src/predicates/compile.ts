import { compileFormulaCondition } from '../formulas/formula';
import { comparison, group, negation, quantifier, type Decide } from '../logic/decide';
import { variableAt } from '../paths/parse';
import { compileReader, type Reader } from '../paths/read';
import type { Predicate } from './schema';

/** With `isMetered`, its work counts toward the run's bound, as a formula's always does. */
export function compilePredicate(predicate: Predicate, { isMetered = false } = {}): Decide {
  const { all, any, not, formula, field = '', op = '', where } = predicate;
  const compilePart = (part: Predicate) => compilePredicate(part, { isMetered });
  const compileSide = (path: string) => (isMetered ? meteredReader(path, op) : compileReader(path));
  if (all) return group(all.map(compilePart), false);
  if (any) return group(any.map(compilePart), true);
  if (not) return negation(compilePart(not));
  if (formula !== undefined) return compileFormulaCondition(formula);

  const read = compileSide(field);
  if (where) {
    const decide = compilePart(where);
    return quantifier({
      field,
      op: op === 'some' ? op : 'every',
      read,
      decideElement: (scope, element, findings) => decide({ ...scope, element }, findings),
      restate,
    });
  }
  const { value: constant, valueFrom: name, ignoreCase } = predicate;
  const other = name === undefined ? undefined : { name, read: compileSide(name) };
  return comparison({ field, read, op, other, constant, ignoreCase });
}

function meteredReader(path: string, op: string): Reader {
  const read = compileReader(path);
  const readMeasured =
    /.\.length$/.test(path) && !variableAt(path)
      ? compileReader(path.replace(/\.length$/, ''))
      : undefined;
  return (scope) => {
    const [value, { work }] = [read(scope), scope.run];
    work.spend(op === 'regex' && typeof value === 'string' ? 1 + value.length : 1);
    if (op === 'eq' || op === 'ne') work.spendOnWhole(value);
    else work.spendOnText(value);
    work.spendOnText(readMeasured?.(scope));
    return value;
  };
}

/** Gives a path that starts where the list's path does. A formula cannot be joined to one. */
function restate(elementPath: string, field: string): string {
  if (/\(|\s[-+*/%<>=!]+\s/.test(field)) return `${elementPath}: ${field}`;
  return field.startsWith('$element')
    ? elementPath + field.slice('$element'.length)
    : `${elementPath}.${field}`;
}
