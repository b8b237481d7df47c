import { timestampDate, type Timestamp } from '@bufbuild/protobuf/wkt';
import { pathSchema, payloadPathSchema } from '@penstock/graph';
import { lineSchema } from '@penstock/validation';
import { z } from 'zod';

/** The rules for fields that several services, or a service and its clients, must agree on. */
export const fields = {
  line: lineSchema,
  key: z
    .string()
    .min(1)
    .max(100)
    .regex(
      /^(?:[a-z0-9][a-z0-9._-]*)?$/,
      'Use lower-case letters, digits, ".", "_" and "-", and start with a letter or digit.',
    ),
  // A stray space would make a gate skip its graph without a word.
  trigger: lineSchema(200)
    .min(1)
    .refine((text) => text === text.trim(), 'A trigger cannot start or end with a space.'),
  /** One that is missing fails nothing, so a template in its place would go unnoticed. */
  path: lineSchema(500)
    .refine((text) => !text.includes('{{'), 'This must be a path such as order.id, without {{ }}.')
    .pipe(payloadPathSchema),
  /** It is typed before a comparison, as in `total>1000`. */
  indexName: z
    .string()
    .regex(
      /^[A-Za-z][\w.-]{0,49}$/,
      'Use up to 50 letters, digits, ".", "_" and "-", and start with a letter.',
    ),
  /** A path as a graph reads it, which may start at `$event` or `$vars`. */
  runPath: lineSchema(500).pipe(pathSchema),
  /** A time that JavaScript and Postgres can both hold. */
  timestamp: z
    .custom<Timestamp>()
    .refine(({ seconds }) => seconds >= 0n && seconds < 253_402_300_800n, {
      error: 'This must lie between the years 1970 and 9999.',
    })
    .transform((timestamp) => timestampDate(timestamp)),
};
