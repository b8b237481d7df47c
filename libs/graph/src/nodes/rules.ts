import { printJson, type Json } from '@penstock/json';
import { closedObject, oneOf } from '@penstock/validation';
import { z } from 'zod';
import { whyNotMet } from '../logic/explain';
import type { Finding } from '../logic/truth';
import { compileListReader } from '../paths/lists';
import { compilePredicate } from '../predicates/compile';
import { predicateSchema } from '../predicates/schema';
import type { RuleViolation } from '../runtime/result';
import type { Scope } from '../runtime/scope';
import { isValueFault } from '../runtime/step-error';
import { codeSchema, elementNameSchema, pathSchema, templateSchema } from '../schemas/fields';
import { defineNode } from './node-type';
import { compileViolation, CONTINUE_WARNING, rejection } from './violations';

/** A step's output gives the findings behind this many of a rule's violations. */
const MOST_EXPLAINED = 20;

/** What a run pays for trying a rule on an element, besides its conditions. */
const ELEMENT_WORK = 1;

const ruleSchema = closedObject({
  code: codeSchema,
  field: templateSchema.optional(),
  severity: oneOf('severity', ['error', 'warning']).optional(),
  each: closedObject({ items: pathSchema, as: elementNameSchema }).optional(),
  when: predicateSchema.optional(),
  conditions: predicateSchema,
  message: templateSchema.optional(),
});

/** How one rule has fared, as the step's output tells it. */
type RuleReport = {
  code: string;
  result: 'passed' | 'violated' | 'skipped';
  /** `index` is that of the element, in a rule with `each`. */
  violated?: { index: number | null; decidedBy: Finding[] }[];
};

export const rulesNode = defineNode({
  type: 'rules',
  summary: 'Tries every rule, and rejects the run with all the violations at once.',
  config: closedObject({ rules: z.array(ruleSchema).min(1) }),
  pure: true,
  continueWarning: CONTINUE_WARNING,
  branches: ['success'],
  compile({ rules }) {
    const compiled = rules.map(compileRule);
    return (scope) => {
      const violations: RuleViolation[] = [];
      const add = (violation: RuleViolation) => {
        scope.run.work.spendOnViolation(violation);
        violations.push(violation);
      };
      const output = { rules: compiled.map((tryRule) => tryRule(scope, add)) };
      if (violations.some(({ severity }) => severity === 'error')) {
        throw rejection(violations, { output });
      }
      return { output, violations };
    };
  },
});

function compileRule(rule: z.output<typeof ruleSchema>) {
  const { code, each, severity = 'error' } = rule;
  const decideWhen = rule.when && compilePredicate(rule.when, { isMetered: true });
  const decide = compilePredicate(rule.conditions, { isMetered: true });
  const violationOf = compileViolation(rule);
  const whenReadsElement = wordsIn([each?.as ?? '', '$index']).some((word) =>
    wordsIn(rule.when).includes(word),
  );
  const readList = each && compileListReader(each.items);

  return (scope: Scope, add: (violation: RuleViolation) => void): RuleReport => {
    const report: RuleReport = { code, result: 'skipped' };

    function tryOn(view: Scope, index: number | null): void {
      const doubts: Finding[] = [];
      const applies = decideWhen?.(view, doubts) ?? true;
      if (applies === false) return;
      const decidedBy = applies === true ? [] : doubts;
      if (applies === true && decide(view, decidedBy) === true) {
        if (report.result === 'skipped') report.result = 'passed';
        return;
      }
      add(violationOf(view, () => whyNotMet(decidedBy)));
      report.result = 'violated';
      report.violated ??= [];
      if (report.violated.length < MOST_EXPLAINED) report.violated.push({ index, decidedBy });
    }

    if (!each || !readList) {
      tryOn(scope, null);
      return report;
    }
    let list: Json[];
    try {
      list = readList(scope);
    } catch (error) {
      if (!isValueFault(error)) throw error;
      const isOptional = error.errorClass === 'missing_value' && !whenReadsElement;
      if (isOptional && decideWhen?.(scope, []) === false) return report;
      // Nothing says that the elements keep the rule, and its own message is about one of them.
      add({ code, field: each.items, message: error.message, severity });
      return { code, result: 'violated' };
    }
    scope.run.work.spend(ELEMENT_WORK * list.length);
    for (const [index, element] of list.entries()) {
      tryOn(bindElement(scope, each.as, element, index), index);
    }
    return report;
  };
}

const wordsIn = (value: unknown): string[] =>
  printJson(value ?? null).match(/[$\p{L}\p{N}_]+/gu) ?? [];

function bindElement(scope: Scope, name: string, element: Json, index: number): Scope {
  const outer = { name: '$index', value: index, outer: scope.binding };
  return { ...scope, binding: { name, value: element, outer } };
}
