import { invalid } from '@penstock/api';
import { findViolations } from '@penstock/validation';
import type { z } from 'zod';

/** Gives a value that fits its schema, or refuses the call with every fault. */
export function checked<T>(schema: z.ZodType<T>, value: unknown): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw invalid(findViolations(schema, value));
}
