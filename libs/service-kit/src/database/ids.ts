import { hash, randomFillSync } from 'node:crypto';
import { v7 } from 'uuid';

const ID_BYTES = 16;
/** A millisecond's 32-bit counter starts below this, which leaves it room to count. */
const HIGHEST_START = 2 ** 31;

/**
 * Makes version 7 UUIDs that rise, also within a millisecond. Random bytes are drawn for many ids
 * at once, since drawing them is most of an id's cost.
 */
export function idMaker(clock: () => number): () => string {
  const pool = Buffer.alloc(256 * ID_BYTES);
  let used = pool.length;
  let msecs = 0;
  let seq = 0;
  return () => {
    if (used === pool.length) {
      randomFillSync(pool);
      used = 0;
    }
    const random = pool.subarray(used, used + ID_BYTES);
    used += ID_BYTES;
    const now = clock();
    seq = now === msecs ? seq + 1 : random.readUInt32BE() % HIGHEST_START;
    msecs = now;
    return v7({ random, msecs, seq });
  };
}

/**
 * A version 8 UUID that is always the same for the same name within the same UUID. Stored rows and
 * idempotency keys depend on these, so the recipe must never change.
 */
export function derivedId(within: string, name: string): string {
  const hex = hash('sha256', within + name);
  const groups = [
    hex.slice(0, 8),
    hex.slice(8, 12),
    `8${hex.slice(13, 16)}`,
    `a${hex.slice(17, 20)}`,
  ];
  return `${groups.join('-')}-${hex.slice(20, 32)}`;
}

/** When a version 7 UUID was made, in milliseconds since 1970. */
export function timeOfId(id: string): number {
  return Number.parseInt(id.slice(0, 8) + id.slice(9, 13), 16);
}

/** A UUID below every id made at this time or later, and above all that were made earlier. */
export function firstIdAt(timeMs: number): string {
  const hex = Math.floor(timeMs).toString(16).padStart(12, '0');
  return `${hex.slice(0, 8)}-${hex.slice(8)}-0000-0000-000000000000`;
}
