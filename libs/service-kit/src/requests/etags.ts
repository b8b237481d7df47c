import { createHash, randomBytes } from 'node:crypto';
import { Code } from '@connectrpc/connect';
import { ApiError } from '@penstock/api';

export function newEtag(): string {
  return randomBytes(9).toString('base64url');
}

/** For what stores no etag. Whoever can read the etag may learn of `state`, so it holds no secret. */
export function etagOf(...state: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(state)).digest('base64url').slice(0, 12);
}

/** A caller that sends no etag writes over whatever is there. Any etag of what is gone is stale. */
export function requireEtag(
  sent: string | undefined,
  stored: { etag: string } | null | undefined,
): void {
  if (!sent || sent === stored?.etag) return;
  const message =
    'Someone has changed this since you read it. Read it again, and redo your change.';
  throw new ApiError(Code.Aborted, message, { reason: 'STALE_ETAG' });
}
