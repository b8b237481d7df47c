import { closedObject } from '@penstock/validation';
import { compilePredicate } from '../predicates/compile';
import { whyNotMet, whyUnknown } from '../predicates/explain';
import { predicateSchema } from '../predicates/schema';
import type { Finding } from '../predicates/truth';
import { StepError } from '../runtime/step-error';
import { templateSchema } from '../schemas/fields';
import { compileMessage } from '../templates/template';
import { defineNode } from './node-type';

export const validateNode = defineNode({
  type: 'validate',
  summary: 'Rejects the run unless the conditions pass.',
  config: closedObject({ conditions: predicateSchema, message: templateSchema.optional() }),
  pure: true,
  recordsOnlyFindings: true,
  continueWarning:
    'With "continue", a run passes even if it breaks this rule. Use "abort" to reject it, or "branch" to handle it.',
  branches: ['success'],
  compile({ conditions, message = '' }) {
    const decide = compilePredicate(conditions);
    const fillMessage = compileMessage(message);
    return (scope) => {
      const decidedBy: Finding[] = [];
      const result = decide(scope, decidedBy);
      const output = { result, decidedBy };
      if (result === true) return { output };

      const logs = result === 'unknown' ? [whyUnknown(decidedBy)] : [];
      throw new StepError('rejected', fillMessage(scope) || whyNotMet(decidedBy), { output, logs });
    };
  },
});
