import { closedObject } from '@penstock/validation';
import { whyUnknown } from '../logic/explain';
import type { Finding } from '../logic/truth';
import { compilePredicate } from '../predicates/compile';
import { predicateSchema } from '../predicates/schema';
import { defineNode, undecided } from './node-type';

export const ifNode = defineNode({
  type: 'if',
  summary: 'Goes one way if the conditions pass, and another if they do not.',
  config: closedObject({ conditions: predicateSchema }),
  pure: true,
  recordsOnlyFindings: true,
  branches: ['then', 'else', 'unknown'],
  compile({ conditions }, { id }) {
    const decide = compilePredicate(conditions);
    return (scope) => {
      const decidedBy: Finding[] = [];
      const result = decide(scope, decidedBy);
      const output = { result, decidedBy };
      if (result === 'unknown') return undecided(id, whyUnknown(decidedBy), output);
      return { branch: result ? 'then' : 'else', output };
    };
  },
});
