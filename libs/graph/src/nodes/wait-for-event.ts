import { closedObject } from '@penstock/validation';
import { z } from 'zod';
import { compileSaveAs } from '../paths/write';
import { invalidValue } from '../runtime/step-error';
import { durationSchema, eventTypeSchema, targetSchema, templateSchema } from '../schemas/fields';
import { fill, parseTemplate } from '../templates/template';
import { describe } from '../values/describe';
import { actionLogs, defineNode } from './node-type';

/** What an event can name as a resource. */
const RESOURCE = /^[^\p{Cc}\p{Cs}]{1,500}$/u;

export const waitForEventNode = defineNode({
  type: 'wait-for-event',
  summary: 'Waits for an event or a webhook about a resource.',
  config: closedObject({
    resource: templateSchema.min(1),
    types: z.array(eventTypeSchema).min(1).max(100).optional(),
    timeoutMs: durationSchema.optional(),
    saveAs: targetSchema.optional(),
  }),
  pure: false,
  durableOnly: true,
  branches: ['success', 'timeout'],

  compile({ resource: text, types = [], timeoutMs = null, saveAs }) {
    const template = parseTemplate(text);
    const save = compileSaveAs(saveAs);

    return async (scope, { effects }) => {
      const resource = fill(template, scope);
      if (!RESOURCE.test(resource)) {
        throw invalidValue(
          `No event can be about ${describe(resource)}. A resource is one line of at most 500 characters`,
        );
      }
      const result = await effects.act({ kind: 'wait-for-event', resource, types, timeoutMs });
      if (result?.timedOut) {
        const what = types.length > 0 ? types.join(' or ') : 'event';
        const message = `No ${what} about ${resource} came in time`;
        return {
          branch: 'timeout',
          output: result,
          logs: [message],
          refusal: { errorClass: 'timeout', message },
        };
      }
      const event = result ?? { eventId: null, type: types[0] ?? null, payload: {} };
      return { output: event, logs: actionLogs(result), scope: save?.(scope, event) };
    };
  },
});
