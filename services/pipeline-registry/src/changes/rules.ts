import { failedPrecondition } from '@penstock/api';
import { parseHostPattern } from '@penstock/service-kit';
import { z } from 'zod';

/** The rules for fields that several kinds of resource have. */
export const rules = {
  /** The name of something that a template or a node refers to. */
  name: z
    .string()
    .regex(/^[\w-]{1,100}$/, 'Use 1 to 100 letters, digits, "_" and "-".')
    .refine((name) => name !== '__proto__', 'This name is reserved.'),
  value: z.string().max(8192),
  hosts: z
    .array(
      z
        .string()
        .max(300)
        .refine(
          (host) => parseHostPattern(host) !== undefined,
          'This must be a host with no scheme or path, such as "erp.example", "*.erp.example" or "erp.example:8443".',
        ),
    )
    .max(200),
};

/** Bounds the number of a kind of resource, since other services cache all of them at once. */
export function requireRoom(what: string, count: number, limit = 1000): void {
  if (count < limit) return;
  throw failedPrecondition(`There can be no more than ${limit} ${what}.`);
}
