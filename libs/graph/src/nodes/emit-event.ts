import { closedObject, present } from '@penstock/validation';
import { compilePresentReader } from '../paths/read';
import { constantSchema, eventTypeSchema, pathSchema } from '../schemas/fields';
import { defineNode } from './node-type';

export const emitEventNode = defineNode({
  type: 'emit-event',
  summary: "Adds an event to the run's emitted events.",
  config: closedObject(
    {
      eventType: eventTypeSchema,
      payload: constantSchema.optional(),
      payloadFrom: pathSchema.optional(),
    },
    (config, report) => {
      if (present(config, ['payload', 'payloadFrom']).length > 1) {
        report('Give a payload or a payloadFrom, not both.', ['payloadFrom']);
      }
    },
  ),
  pure: true,
  branches: ['success'],
  compile({ eventType, payload: constant = {}, payloadFrom }) {
    const read = payloadFrom === undefined ? () => constant : compilePresentReader(payloadFrom);
    return (scope) => {
      const event = { eventType, payload: read(scope) };
      return { output: event, emittedEvents: [event] };
    };
  },
});
