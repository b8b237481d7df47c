import { compileReader } from '../paths/read';
import type { Scope } from '../runtime/scope';
import { describe, preview } from '../values/describe';
import { OPERATORS, type Operator } from './operators';
import type { Predicate } from './schema';
import type { Finding, Truth } from './truth';

/** Decides a predicate, and appends to `findings` the conditions that decided it. */
export type Decide = (scope: Scope, findings: Finding[]) => Truth;

export function compilePredicate(predicate: Predicate): Decide {
  const { all, any, not, field, op = '', where } = predicate;
  if (all) return compileGroup(all, false);
  if (any) return compileGroup(any, true);
  if (not) return compileNot(not);
  if (field !== undefined && where) return compileQuantifier(field, op, where);
  const operator = OPERATORS.get(op);
  if (field !== undefined && operator) return compileLeaf(field, op, operator, predicate);
  throw new TypeError('A predicate was compiled without being checked');
}

function compileNot(inner: Predicate): Decide {
  const decide = compilePredicate(inner);
  return (scope, findings) => {
    const result = decide(scope, findings);
    return result === 'unknown' ? result : !result;
  };
}

/** One part that is `decisive` settles the group: false for `all`, true for `any`. */
function compileGroup(predicates: Predicate[], decisive: boolean): Decide {
  const parts = predicates.map(compilePredicate);
  return (scope, findings) => {
    const groupStart = findings.length;
    let unknown: Finding[] | undefined;
    for (const decide of parts) {
      const partStart = findings.length;
      const result = decide(scope, findings);
      if (result === decisive) {
        findings.splice(groupStart, partStart - groupStart);
        return decisive;
      }
      if (result === 'unknown') unknown ??= findings.slice(partStart);
    }
    if (!unknown) return !decisive;
    findings.splice(groupStart, Infinity, ...unknown);
    return 'unknown';
  };
}

function compileQuantifier(field: string, op: string, where: Predicate): Decide {
  const read = compileReader(field);
  const decide = compilePredicate(where);
  const decisive = op === 'some';

  return (scope, findings) => {
    const list = read(scope);
    const wholeList = (result: boolean) => {
      findings.push({ field, op, value: null, actual: preview(list), result });
      return result;
    };
    if (!Array.isArray(list)) return wholeList(false);

    let unknown: Finding[] | undefined;
    for (const [index, element] of list.entries()) {
      const inner: Finding[] = [];
      const result = decide({ ...scope, element }, inner);
      if (result === decisive) {
        findings.push(...underElement(`${field}[${index}]`, inner));
        return decisive;
      }
      if (result === 'unknown') unknown ??= underElement(`${field}[${index}]`, inner);
    }
    if (!unknown) return wholeList(!decisive);
    findings.push(...unknown);
    return 'unknown';
  };
}

/** Restates an element's findings with paths that start where the list's path does. */
function underElement(elementPath: string, findings: Finding[]): Finding[] {
  return findings.map((finding) => {
    const field = finding.field.startsWith('$element')
      ? elementPath + finding.field.slice('$element'.length)
      : `${elementPath}.${finding.field}`;
    if (!finding.why?.startsWith(`${finding.field} is`)) return { ...finding, field };
    return { ...finding, field, why: field + finding.why.slice(finding.field.length) };
  });
}

function compileLeaf(field: string, op: string, operator: Operator, leaf: Predicate): Decide {
  const { value: constant = null, valueFrom, ignoreCase = false } = leaf;
  const read = compileReader(field);
  const readValue = valueFrom === undefined ? undefined : compileReader(valueFrom);
  const testConstant = operator.prepare(constant, ignoreCase);
  const constantPreview = preview(constant);

  return (scope, findings) => {
    const actual = read(scope) ?? null;
    const value = readValue ? (readValue(scope) ?? null) : constant;
    const test = readValue ? operator.prepare(value, ignoreCase) : testConstant;
    const answer = test(actual, scope.run.edition);
    const finding: Finding = {
      field,
      op,
      value: readValue ? preview(value) : constantPreview,
      actual: preview(actual),
      result: typeof answer === 'boolean' ? answer : 'unknown',
    };
    if (typeof answer !== 'boolean') {
      finding.why =
        answer.side === 'field'
          ? `${field} is ${describe(actual)}, ${answer.fault}`
          : `${valueFrom ?? `the value for ${field}`} is ${describe(value)}, ${answer.fault}`;
    }
    findings.push(finding);
    return finding.result;
  };
}
