import { closedObject, nameSchema } from '@penstock/validation';
import { compileKeyReader } from '../paths/keys';
import { pathSchema } from '../schemas/fields';
import { actionLogs, defineNode } from './node-type';

export const setSubjectKeyNode = defineNode({
  type: 'set-subject-key',
  summary: "Gives the run's subject a key now, such as the number that an ERP has assigned.",
  config: closedObject({ key: nameSchema(), from: pathSchema }),
  pure: false,
  durableOnly: true,
  branches: ['success'],
  compile({ key, from }) {
    const readValue = compileKeyReader(from);
    return async (scope, { effects }) => {
      const value = readValue(scope);
      const result = await effects.act({ kind: 'set-subject-key', key, value });
      return { output: { key, value }, logs: actionLogs(result) };
    };
  },
});
