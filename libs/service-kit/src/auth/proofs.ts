import { createHmac, hash, timingSafeEqual } from 'node:crypto';

// What the checks of signed webhooks and of providers' callbacks are made of.

/**
 * How far a signed timestamp may lie from now, so that a captured delivery cannot be sent later.
 */
const TOLERANCE_MS = 5 * 60_000;

export function isRecent(seconds: string, now: number): boolean {
  return /^\d+$/.test(seconds) && Math.abs(Number(seconds) * 1000 - now) <= TOLERANCE_MS;
}

/** Takes the same time wherever the texts differ, and whatever their lengths. */
export function isAmong(expected: string, candidates: string[]): boolean {
  const digest = hash('sha256', expected, 'buffer');
  return candidates.some((each) => timingSafeEqual(digest, hash('sha256', each, 'buffer')));
}

/** Slack signs the time too, so a captured request cannot be sent later. */
export function isSignedBySlack(
  { header, body, now }: { header: (name: string) => string; body: Buffer; now: number },
  secret: string,
): boolean {
  const seconds = header('x-slack-request-timestamp');
  const digest = createHmac('sha256', secret).update(`v0:${seconds}:`).update(body).digest('hex');
  return isRecent(seconds, now) && isAmong(`v0=${digest}`, [header('x-slack-signature')]);
}
