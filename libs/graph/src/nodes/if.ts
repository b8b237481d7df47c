import { closedObject } from '@penstock/validation';
import { compilePredicate } from '../predicates/compile';
import { whyUnknown } from '../predicates/explain';
import { predicateSchema } from '../predicates/schema';
import type { Finding } from '../predicates/truth';
import { defineNode } from './node-type';

export const ifNode = defineNode({
  type: 'if',
  summary: 'Goes one way if the conditions pass, and another if they do not.',
  config: closedObject({ conditions: predicateSchema }),
  pure: true,
  recordsOnlyFindings: true,
  branches: ['then', 'else', 'unknown'],
  compile({ conditions }) {
    const decide = compilePredicate(conditions);
    return (scope) => {
      const decidedBy: Finding[] = [];
      const result = decide(scope, decidedBy);
      const output = { result, decidedBy };
      if (result === 'unknown') return { branch: result, output, undecided: whyUnknown(decidedBy) };
      return { branch: result ? 'then' : 'else', output };
    };
  },
});
