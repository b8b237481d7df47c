import {
  closedObject,
  constantSchema,
  eventTypeSchema,
  pathSchema,
  present,
} from '../definition/schema-parts';
import { missingValue } from '../interpreter/step-error';
import { compileReader, type Reader } from '../paths/read';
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
    const read: Reader = payloadFrom === undefined ? () => constant : compileReader(payloadFrom);
    return (scope) => {
      const payload = read(scope);
      if (payload === undefined) throw missingValue(payloadFrom ?? 'The payload');
      const event = { eventType, payload };
      return { output: event, emittedEvents: [event] };
    };
  },
});
