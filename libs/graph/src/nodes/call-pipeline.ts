import { isJsonObject } from '@penstock/json';
import { closedObject, nameSchema } from '@penstock/validation';
import { compileRequiredReader } from '../paths/read';
import { compileSaveAs } from '../paths/write';
import { invalidValue } from '../runtime/step-error';
import { pathSchema, targetSchema } from '../schemas/fields';
import { describe } from '../values/describe';
import { failIfAnyDid, productsOf, viewOf } from './nested';
import { actionLogs, defineNode } from './node-type';
import { violationsIn } from './violations';

export const callPipelineNode = defineNode({
  type: 'call-pipeline',
  summary: 'Runs another pipeline, and waits for its output. A gate runs it inside its own run.',
  config: closedObject({
    pipeline: nameSchema(100),
    inputFrom: pathSchema.optional(),
    handler: nameSchema(100).optional(),
    saveAs: targetSchema.optional(),
  }),
  pure: false,
  branches: ['success'],
  compile({ pipeline, inputFrom = '$root', handler = 'run', saveAs }) {
    const readInput = compileRequiredReader(inputFrom);
    const save = compileSaveAs(saveAs);
    return async (scope, host) => {
      const input = readInput(scope);
      if (!isJsonObject(input)) {
        throw invalidValue(`${inputFrom} is ${describe(input)}, not an object`);
      }
      // Only a promise is awaited, since the order of a durable run's turns is on record.
      const found = host.effects.callee?.(pipeline);
      const callee = found instanceof Promise ? await found : found;
      if (!callee) {
        const result = await host.effects.act({ kind: 'call-pipeline', pipeline, handler, input });
        if (!result) return { output: { pipeline, input }, logs: actionLogs(result) };
        return {
          output: result,
          violations: violationsIn(result),
          scope: save?.(scope, result.output ?? null),
        };
      }

      const element = { value: pipeline, index: 0, count: 1, isConcurrent: false };
      const end = await host.walkNested(
        callee.graph,
        { ...viewOf(scope, input), error: undefined },
        element,
      );
      const ran = { pipeline: callee.key, version: callee.version };
      failIfAnyDid([end], () => ({ output: ran }));
      const { data } = end.scope;
      const output = save ? { ...ran, output: data } : ran;
      return { output, scope: save?.(scope, data), ...productsOf([end]) };
    };
  },
});
