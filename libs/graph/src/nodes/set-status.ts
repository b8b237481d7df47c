import { closedObject, nonEmptyText } from '@penstock/validation';
import { z } from 'zod';
import type { StatusEntry } from '../runtime/result';
import { templateSchema } from '../schemas/fields';
import { compileMessage } from '../templates/template';
import { defineNode } from './node-type';

export const setStatusNode = defineNode({
  type: 'set-status',
  summary: "Adds a line to the run's status entries.",
  config: closedObject({
    statusTag: nonEmptyText,
    name: templateSchema,
    phase: nonEmptyText.optional(),
    // A gate writes no status, so there this changes nothing.
    immediate: z.boolean().optional(),
  }),
  pure: false,
  branches: ['success'],
  compile({ statusTag, name, phase, immediate }) {
    const fillName = compileMessage(name);
    return (scope, { effects }) => {
      const entry: StatusEntry = { statusTag, name: fillName(scope) };
      if (phase !== undefined) entry.phase = phase;
      const outcome = { output: entry, statusEntries: [entry] };
      return immediate ? effects.act({ kind: 'write-status', entry }).then(() => outcome) : outcome;
    };
  },
});
