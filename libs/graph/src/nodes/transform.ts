import type { JsonObject } from '@penstock/json';
import { closedObject, present } from '@penstock/validation';
import { z } from 'zod';
import { compileRemover, compileWriter } from '../paths/write';
import { targetSchema } from '../schemas/fields';
import { checkOneSource, compileSource, sourceShape } from '../sources/source';
import { defineNode } from './node-type';

export const transformNode = defineNode({
  type: 'transform',
  summary: 'Sets values in the data, in order, and then removes others.',
  config: closedObject(
    {
      set: z
        .array(closedObject({ target: targetSchema, ...sourceShape }, checkOneSource))
        .optional(),
      unset: z.array(targetSchema).optional(),
    },
    (config, report) => {
      if (present(config, ['set', 'unset']).length === 0) report('This is required.', ['set']);
    },
  ),
  pure: true,
  branches: ['success'],
  writes: ({ set = [], unset = [] }) => [
    ...set.map(({ target, from, ifMissing = 'remove' }) => ({
      target,
      removes: from !== undefined && ifMissing === 'remove',
    })),
    ...unset.map((target) => ({ target, removes: true })),
  ],
  compile({ set = [], unset = [] }) {
    const remove = compileRemover(unset);
    const assignments = set.map(({ target, ...source }) => ({
      target,
      from: source.from,
      read: compileSource(source),
      keeps: source.ifMissing === 'keep',
      write: compileWriter(target),
      clear: compileRemover([target]),
    }));

    return (before) => {
      let scope = before;
      const output: JsonObject = {};
      const logs: string[] = [];
      for (const { target, from, read, keeps, write, clear } of assignments) {
        const value = read(scope);
        if (value !== undefined) {
          scope = write(scope, value);
          output[target] = value;
        } else if (keeps || scope.run.edition === 1) {
          logs.push(`${from} is missing, so ${target} was left as it was`);
        } else {
          // What the caller sent there must not pass for what the graph has worked out.
          scope = clear(scope);
          delete output[target];
          logs.push(`${from} is missing, so ${target} was removed`);
        }
      }
      if (unset.length > 0) scope = remove(scope);
      return { scope, output, logs };
    };
  },
});
