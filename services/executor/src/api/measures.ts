import { measureSchema, plainSubject, type RecordMeasureRequest } from '@penstock/api';
import { checked, type MemberCall } from '@penstock/service-kit';
import type { Limits } from '@penstock/validation';
import { z } from 'zod';
import type { Measures } from '../features/measures/measures';
import { askerOf } from '../shared/catalog/catalog';
import { answer, restRoute } from '../shared/rest/route';

export function measureHandler(measures: Measures) {
  return async ({ name, value, id, subject, runId }: RecordMeasureRequest, call: MemberCall) => {
    const given = {
      name,
      value,
      id: id || null,
      subject: plainSubject(subject),
      runId: runId || null,
    };
    return { id: await measures.record(askerOf(call), checked(measureSchema, given)) };
  };
}

export function measureRoute(measures: Measures, limits: Limits) {
  return restRoute(limits, {
    method: 'POST',
    path: '/api/measures',
    permission: 'event:publish',
    operationId: 'recordMeasure',
    summary: 'Record a business number, such as what was paid, for a subject or a run.',
    body: measureSchema,
    answers: { 202: ['The measure is stored, or was already.', z.object({ id: z.string() })] },
    handle: async ({ call, body }) =>
      answer({ id: await measures.record(askerOf(call), body) }, 202),
  });
}
