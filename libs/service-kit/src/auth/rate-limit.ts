import { Code } from '@connectrpc/connect';
import { ApiError } from '@penstock/api';
import { LRUCache } from 'lru-cache';

interface Bucket {
  tokens: number;
  filledAt: number;
}

/** A token bucket for each organization, which holds one second's worth. */
export class RateLimit {
  private readonly buckets = new LRUCache<string, Bucket>({ max: 10_000 });

  constructor(private readonly perSecond: number) {}

  take(organizationId: string, now: number): void {
    if (this.tryTake(organizationId, now)) return;
    throw rateLimited(`The organization is over its limit of ${this.perSecond} requests a second.`);
  }

  /** Says whether there was a token to take. */
  tryTake(organizationId: string, now: number): boolean {
    let bucket = this.buckets.get(organizationId);
    if (!bucket) {
      bucket = { tokens: this.perSecond, filledAt: now };
      this.buckets.set(organizationId, bucket);
    }
    const earned = (Math.max(0, now - bucket.filledAt) / 1000) * this.perSecond;
    bucket.tokens = Math.min(this.perSecond, bucket.tokens + earned);
    bucket.filledAt = now;

    if (bucket.tokens < 1) return false;
    bucket.tokens--;
    return true;
  }

  /** Takes tokens whether or not they are there. */
  borrow(organizationId: string, tokens: number): void {
    const bucket = this.buckets.get(organizationId);
    if (bucket) bucket.tokens -= tokens;
  }
}

export function rateLimited(message: string): ApiError {
  return new ApiError(Code.ResourceExhausted, message, { reason: 'RATE_LIMITED' });
}
