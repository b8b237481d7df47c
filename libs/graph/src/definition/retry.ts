import { closedObject } from '@penstock/validation';
import { z } from 'zod';
import { durationSchema } from '../schemas/fields';

const MOST_ATTEMPTS = 100;

export const retrySchema = closedObject({
  maxAttempts: z.int().min(1).max(MOST_ATTEMPTS).optional(),
  initialMs: durationSchema.optional(),
  maxMs: durationSchema.optional(),
});
