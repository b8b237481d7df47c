import type { Context, RestatePromise } from '@restatedev/restate-sdk';
import { z } from 'zod';
import { hostOf } from './host';
import { fitting } from './values';

/** An amount paid to an outside service. */
export interface Spend {
  /** Such as `maps`. */
  service: string;
  costUsd: number;
  /** The default is `metered`. */
  billing?: 'metered' | 'subscription' | undefined;
  /** What was used, such as `{ requests: 3 }`. A bare number is kept as `{ units }`. */
  units?: Record<string, number> | number | undefined;
}

const amount = z.number().min(0);

const spendRule = z.strictObject({
  service: z.string().trim().min(1).max(100),
  costUsd: amount,
  billing: z.enum(['metered', 'subscription']).default('metered'),
  units: z
    .union([z.record(z.string(), amount), amount.transform((units) => ({ units }))])
    .default({}),
});

/**
 * Books spend on the run, once. A service with no name, or an amount that is negative or not
 * finite, is a `TerminalError`.
 */
export function recordSpend(ctx: Context, spend: Spend): RestatePromise<void> {
  return hostOf(ctx, 'recordSpend').step('recordSpend', (platform) =>
    platform.bookSpend(fitting(spendRule, spend, 'The spend')),
  );
}
