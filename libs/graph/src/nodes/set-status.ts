import { z } from 'zod';
import { closedObject, nonEmptyText, templateSchema } from '../definition/schema-parts';
import type { StatusEntry } from '../interpreter/result';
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
  pure: true,
  branches: ['success'],
  compile({ statusTag, name, phase }) {
    const fillName = compileMessage(name);
    return (scope) => {
      const entry: StatusEntry = { statusTag, name: fillName(scope) };
      if (phase !== undefined) entry.phase = phase;
      return { output: entry, statusEntries: [entry] };
    };
  },
});
