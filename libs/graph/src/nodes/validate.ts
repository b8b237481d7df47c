import { closedObject } from '@penstock/validation';
import { whyNotMet, whyUnknown } from '../logic/explain';
import type { Finding } from '../logic/truth';
import { compilePredicate } from '../predicates/compile';
import { predicateSchema } from '../predicates/schema';
import { codeSchema, templateSchema } from '../schemas/fields';
import { defineNode } from './node-type';
import { compileViolation, CONTINUE_WARNING, rejection } from './violations';

export const validateNode = defineNode({
  type: 'validate',
  summary: 'Rejects the run unless the conditions pass.',
  config: closedObject({
    conditions: predicateSchema,
    message: templateSchema.optional(),
    code: codeSchema.optional(),
    field: templateSchema.optional(),
  }),
  pure: true,
  recordsOnlyFindings: true,
  continueWarning: CONTINUE_WARNING,
  branches: ['success'],
  compile({ conditions, ...wording }, { id }) {
    const decide = compilePredicate(conditions);
    const violationOf = compileViolation({ code: id, ...wording });
    return (scope) => {
      const decidedBy: Finding[] = [];
      const result = decide(scope, decidedBy);
      const output = { result, decidedBy };
      if (result === true) return { output };

      const logs = result === 'unknown' ? [whyUnknown(decidedBy)] : [];
      throw rejection([violationOf(scope, () => whyNotMet(decidedBy))], { output, logs });
    };
  },
});
