import { createHash, randomBytes } from 'node:crypto';
import { Code } from '@connectrpc/connect';
import { ApiError, failedPrecondition } from '@penstock/api';
import { parseHostPattern } from '@penstock/service-kit';
import { z } from 'zod';

/** The rules for fields that several kinds of resource have. */
export const rules = {
  /** Of what a template or a node refers to. */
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

export function newEtag(): string {
  return randomBytes(9).toString('base64url');
}

/** For what stores no etag. Whoever can read the etag may learn of `state`, so it holds no secret. */
export function etagOf(...state: (string | boolean | Date | Buffer)[]): string {
  return createHash('sha256').update(JSON.stringify(state)).digest('base64url').slice(0, 12);
}

/** A caller that sends no etag writes over whatever is there. Any etag of what is gone is stale. */
export function requireEtag(sent: string, stored: { etag: string } | null): void {
  if (sent === '' || sent === stored?.etag) return;
  const message =
    'Someone has changed this since you read it. Read it again, and redo your change.';
  throw new ApiError(Code.Aborted, message, { reason: 'STALE_ETAG' });
}

/** What other services cache whole has a bound on its number. */
export function requireRoom(what: string, count: number, limit = 1000): void {
  if (count < limit) return;
  throw failedPrecondition(`There can be no more than ${limit} ${what}.`);
}
