import { z } from 'zod';

/** Milliseconds since 1970, up to the year 9999. */
export const instantSchema = z
  .number()
  .min(0)
  .max(253_402_300_799_999)
  .transform((ms) => new Date(ms))
  .optional();
