import { measureNameSchema } from '@penstock/graph';
import { ExactNumber } from '@penstock/json';
import { closedObject } from '@penstock/validation';
import { z } from 'zod';
import { identifier, labels } from './labels';

/** Sums of such values are still far from the largest number that there is. */
const LARGEST_VALUE = 1e30;

const value = z
  .custom<number | ExactNumber>(
    (given) => typeof given === 'number' || given instanceof ExactNumber,
    'This must be a number.',
  )
  .refine(
    (given) => Math.abs(Number(String(given))) <= LARGEST_VALUE,
    'This must lie between -1e30 and 1e30.',
  )
  .meta({ type: 'number' });

/** A measure as a caller, a node or a helper gives it. */
export const measureSchema = closedObject(
  {
    name: measureNameSchema,
    value,
    id: identifier.nullish(),
    subject: labels.subject,
    runId: z.guid("A run's id is a UUID.").nullish(),
  },
  ({ subject, runId }, report) => {
    if (subject && runId) report('Give either a subject or a runId.', ['runId']);
  },
);

export type MeasureDocument = z.output<typeof measureSchema>;
