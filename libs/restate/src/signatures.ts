// Any worker can make Restate call any service, with any headers. So the executor signs what it
// starts, and the service that is called checks the signature.
import { createHmac, timingSafeEqual } from 'node:crypto';

export const SIGNATURE_HEADER = 'penstock-signature';

export function sign(key: string, text: string): string {
  return createHmac('sha256', key).update(text).digest('base64url');
}

export function isSigned(key: string, text: string, signature = ''): boolean {
  const [expected, given] = [Buffer.from(sign(key, text)), Buffer.from(signature)];
  return expected.length === given.length && timingSafeEqual(expected, given);
}
