import { compileFormulaCondition } from '../formulas/formula';
import { comparison, group, negation, quantifier, type Decide } from '../logic/decide';
import { compileReader } from '../paths/read';
import type { Predicate } from './schema';

export function compilePredicate(predicate: Predicate): Decide {
  const { all, any, not, formula, field = '', op = '', where } = predicate;
  if (all) return group(all.map(compilePredicate), false);
  if (any) return group(any.map(compilePredicate), true);
  if (not) return negation(compilePredicate(not));
  if (formula !== undefined) return compileFormulaCondition(formula);

  const read = compileReader(field);
  if (where) {
    const decide = compilePredicate(where);
    return quantifier({
      field,
      op: op === 'some' ? op : 'every',
      read,
      decideElement: (scope, element, findings) => decide({ ...scope, element }, findings),
      restate,
    });
  }
  const { value: constant, valueFrom: name, ignoreCase } = predicate;
  const other = name === undefined ? undefined : { name, read: compileReader(name) };
  return comparison({ field, read, op, other, constant, ignoreCase });
}

/** Gives a path that starts where the list's path does. A formula cannot be joined to one. */
function restate(elementPath: string, field: string): string {
  if (/\(|\s[-+*/%<>=!]+\s/.test(field)) return `${elementPath}: ${field}`;
  return field.startsWith('$element')
    ? elementPath + field.slice('$element'.length)
    : `${elementPath}.${field}`;
}
