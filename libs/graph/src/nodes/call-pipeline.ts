import { isJsonObject } from '@penstock/json';
import { closedObject, nameSchema } from '@penstock/validation';
import { compileRequiredReader } from '../paths/read';
import { compileWriter } from '../paths/write';
import { invalidValue } from '../runtime/step-error';
import { pathSchema, targetSchema } from '../schemas/fields';
import { describe } from '../values/describe';
import { actionLogs, defineNode } from './node-type';

export const callPipelineNode = defineNode({
  type: 'call-pipeline',
  summary: 'Runs another pipeline as a child, and waits for its output.',
  config: closedObject({
    pipeline: nameSchema(100),
    inputFrom: pathSchema.optional(),
    handler: nameSchema(100).optional(),
    saveAs: targetSchema.optional(),
  }),
  pure: false,
  durableOnly: true,
  branches: ['success'],
  compile({ pipeline, inputFrom = '$root', handler = 'run', saveAs }) {
    const readInput = compileRequiredReader(inputFrom);
    const save = saveAs === undefined ? undefined : compileWriter(saveAs);
    return async (scope, { effects }) => {
      const input = readInput(scope);
      if (!isJsonObject(input)) {
        throw invalidValue(`${inputFrom} is ${describe(input)}, not an object`);
      }
      const result = await effects.act({ kind: 'call-pipeline', pipeline, handler, input });
      if (!result) return { output: { pipeline, input }, logs: actionLogs(result) };
      return { output: result, scope: save?.(scope, result.output ?? null) };
    };
  },
});
