import { isJsonObject, type Json, type JsonObject } from '@penstock/json';
import { closedObject, nonEmptyText, type Report } from '@penstock/validation';
import { z } from 'zod';
import { whyUnknown } from '../logic/explain';
import type { Finding } from '../logic/truth';
import { compilePredicate } from '../predicates/compile';
import { predicateSchema } from '../predicates/schema';
import { defineNode, undecided } from './node-type';

const RESERVED_LABELS = new Set(['default', 'error', 'unknown']);

export const switchNode = defineNode({
  type: 'switch',
  summary: 'Takes the branch of the first case that matches.',
  config: closedObject(
    { cases: z.array(closedObject({ label: nonEmptyText, when: predicateSchema })).min(1) },
    checkLabels,
  ),
  pure: true,
  recordsOnlyFindings: true,
  branches: ({ cases }) => [...cases.map(({ label }) => label), 'default', 'unknown'],
  compile({ cases }, { id }) {
    const compiled = cases.map(({ label, when }) => ({ label, decide: compilePredicate(when) }));
    return (scope) => {
      const tried: Json[] = [];
      const output = { cases: tried };
      for (const { label, decide } of compiled) {
        const decidedBy: Finding[] = [];
        const result = decide(scope, decidedBy);
        tried.push({ label, result, decidedBy });
        if (result === true) return { branch: label, output };
        if (result === 'unknown') return undecided(id, whyUnknown(decidedBy), output);
      }
      return { branch: 'default', output };
    };
  },
});

function checkLabels({ cases }: JsonObject, report: Report): void {
  if (!Array.isArray(cases)) return;
  const seen = new Set<string>();
  for (const [index, each] of cases.entries()) {
    if (!isJsonObject(each) || typeof each.label !== 'string') continue;
    const { label } = each;
    const at = ['cases', index, 'label'];
    if (RESERVED_LABELS.has(label)) report(`"${label}" is reserved. Choose another label.`, at);
    else if (seen.has(label)) report(`An earlier case is labelled "${label}" too.`, at);
    seen.add(label);
  }
}
