import { closedObject, nameSchema, nonEmptyText } from '@penstock/validation';
import { compileKeyReader } from '../paths/keys';
import { readMistake } from '../paths/mistakes';
import { parsePath } from '../paths/parse';
import { compileRequiredReader } from '../paths/read';
import type { StatusEntry } from '../runtime/result';
import { faultOf, pathSchema, templateSchema } from '../schemas/fields';
import { compileMessage } from '../templates/template';
import { actionLogs, defineNode } from './node-type';

export const applyOrderStatusNode = defineNode({
  type: 'apply-order-status',
  summary: 'Finds an order by one of its keys, and adds a line to its status history.',
  config: closedObject(
    {
      matchField: nameSchema().optional(),
      matchFrom: pathSchema.optional(),
      statusTag: nonEmptyText,
      name: templateSchema,
      identifierFrom: pathSchema.optional(),
    },
    ({ matchField, matchFrom }, report, reportOnSave) => {
      if (typeof matchField !== 'string' || matchFrom !== undefined) return;
      if (faultOf(() => parsePath(matchField))) {
        report('This is needed, since matchField is not a path.', ['matchFrom']);
      }
      const mistake = readMistake(matchField);
      if (mistake) reportOnSave(`Without this, matchField is the path. ${mistake}`, ['matchFrom']);
    },
  ),
  pure: false,
  durableOnly: true,
  branches: ['success'],
  compile({ matchField: key = 'externalCode', matchFrom = key, statusTag, name, identifierFrom }) {
    const readValue = compileKeyReader(matchFrom);
    const readIdentifier =
      identifierFrom === undefined ? undefined : compileRequiredReader(identifierFrom);
    const fillName = compileMessage(name);
    return async (scope, { effects }) => {
      const value = readValue(scope);
      const entry: StatusEntry = { statusTag, name: fillName(scope) };
      if (readIdentifier) entry.identifier = readIdentifier(scope);
      const result = await effects.act({ kind: 'apply-order-status', key, value, entry });
      return { output: { match: { key, value }, entry, ...result }, logs: actionLogs(result) };
    };
  },
});
