import { randomBytes } from 'node:crypto';
import type { IdGenerator } from '@opentelemetry/sdk-trace-base';

const POOL_BYTES = 2048;

let pool = '';
let used = 0;

/** Random digits are drawn for many ids at once, since drawing them is most of an id's cost. */
function randomHex(digits: number): string {
  if (used + digits > pool.length) [pool, used] = [randomBytes(POOL_BYTES).toString('hex'), 0];
  return pool.slice(used, (used += digits));
}

export function newSpanId(): string {
  return randomHex(16);
}

export const idGenerator: IdGenerator = {
  generateSpanId: newSpanId,
  generateTraceId: () => randomHex(32),
};
