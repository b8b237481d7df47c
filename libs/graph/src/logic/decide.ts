import type { Json } from '@penstock/json';
import type { Reader } from '../paths/read';
import type { Scope } from '../runtime/scope';
import { describe, preview } from '../values/describe';
import { OPERATORS } from './operators';
import type { Finding, Truth } from './truth';

// The three-valued logic that structured conditions and formulas are both compiled to.

/** Decides a condition, and appends to `findings` the parts that decided it. */
export type Decide = (scope: Scope, findings: Finding[]) => Truth;

export function negation(decide: Decide): Decide {
  return (scope, findings) => {
    const result = decide(scope, findings);
    return result === 'unknown' ? result : !result;
  };
}

/** One part that is `decisive` settles the group: false for `all`, true for `any`. */
export function group(parts: Decide[], decisive: boolean): Decide {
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

interface Quantifier {
  /** What names the list. */
  field: string;
  op: 'some' | 'every';
  read: Reader;
  decideElement: (scope: Scope, element: Json, findings: Finding[]) => Truth;
  /** Says what a finding's field is called outside its element, such as `items[2]`. */
  restate: (elementPath: string, field: string) => string;
}

export function quantifier({ field, op, read, decideElement, restate }: Quantifier): Decide {
  const decisive = op === 'some';
  const under = (index: number, findings: Finding[]) =>
    findings.map((finding) => {
      const whole = restate(`${field}[${index}]`, finding.field);
      if (!finding.why) return { ...finding, field: whole };
      const why = finding.why.startsWith(`${finding.field} is`)
        ? whole + finding.why.slice(finding.field.length)
        : `${finding.errorClass ? `${field}[${index}]: ` : ''}${finding.why}`;
      return { ...finding, field: whole, why };
    });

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
      const result = decideElement(scope, element, inner);
      if (result === decisive) {
        findings.push(...under(index, inner));
        return decisive;
      }
      if (result === 'unknown') unknown ??= under(index, inner);
    }
    if (!unknown) return wholeList(!decisive);
    findings.push(...unknown);
    return 'unknown';
  };
}

interface Comparison {
  /** What names the left side. */
  field: string;
  read: Reader;
  op: string;
  /** The right side, if it is read from the data. Otherwise that is `constant`. */
  other?: { name: string; read: Reader } | undefined;
  constant?: Json | undefined;
  ignoreCase?: boolean | undefined;
}

export function comparison(spec: Comparison): Decide {
  const { field, read, op, other, constant = null, ignoreCase = false } = spec;
  const operator = OPERATORS.get(op);
  if (!operator) throw new TypeError('A condition was compiled without being checked');
  const testConstant = operator.prepare(constant, ignoreCase);
  const constantPreview = preview(constant);

  return (scope, findings) => {
    const actual = read(scope) ?? null;
    const value = other ? (other.read(scope) ?? null) : constant;
    const test = other ? operator.prepare(value, ignoreCase) : testConstant;
    const answer = test(actual, scope.run.edition);
    const finding: Finding = {
      field,
      op,
      value: other ? preview(value) : constantPreview,
      actual: preview(actual),
      result: typeof answer === 'boolean' ? answer : 'unknown',
    };
    if (typeof answer !== 'boolean') {
      finding.why =
        answer.side === 'field'
          ? `${field} is ${describe(actual)}, ${answer.fault}`
          : `${other?.name ?? `the value for ${field}`} is ${describe(value)}, ${answer.fault}`;
    }
    findings.push(finding);
    return finding.result;
  };
}
