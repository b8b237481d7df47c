import { closedObject } from '@penstock/validation';
import { z } from 'zod';
import { StepError } from '../runtime/step-error';
import { templateSchema } from '../schemas/fields';
import { compileMessage } from '../templates/template';
import { defineNode } from './node-type';

export const failNode = defineNode({
  type: 'fail',
  summary: 'Ends the run as failed.',
  config: closedObject({
    message: templateSchema,
    errorClass: z
      .string()
      .regex(/^[^\p{Cc}\p{Cs}]{1,100}$/u, 'This must be a short name, such as "credit_hold".')
      .optional(),
  }),
  pure: true,
  branches: [],
  compile({ message, errorClass }) {
    const fillMessage = compileMessage(message);
    return (scope) => {
      const cause = errorClass ?? scope.error?.class ?? 'failed';
      throw new StepError(cause, fillMessage(scope), { ends: 'graph' });
    };
  },
});
