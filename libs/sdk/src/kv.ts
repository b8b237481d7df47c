import type { Context, RestatePromise } from '@restatedev/restate-sdk';
import { z } from 'zod';
import { hostOf, type Platform } from './host';
import { keptJson, parseJson } from './json';
import { fitting } from './values';

export interface KvOptions {
  /** From then on the key is missing: a date, an ISO 8601 instant, or milliseconds since 1970. */
  expiresAt?: Date | string | number | null | undefined;
}

const nameRule = z.object({ scope: z.string().min(1).max(200), key: z.string().min(1).max(500) });

const optionsRule = z.strictObject({
  expiresAt: z.union([z.date(), z.number(), z.iso.datetime({ offset: true })]).nullish(),
});

function checked(scope: string, key: string): [scope: string, key: string] {
  const name = fitting(nameRule, { scope, key }, 'The key');
  return [name.scope, name.key];
}

/** @internal */
export function kvOn(platform: Platform) {
  return {
    async get<T>(scope: string, key: string): Promise<T | null> {
      return parseJson((await platform.getValue(...checked(scope, key))) || 'null');
    },
    async set(scope: string, key: string, value: unknown, options: KvOptions = {}): Promise<void> {
      const name = checked(scope, key);
      const { expiresAt = null } = fitting(optionsRule, options, 'The options of kvSet');
      const expiresAtMs = expiresAt === null ? undefined : new Date(expiresAt).getTime();
      await platform.setValue(...name, keptJson(value, 'The value') || 'null', expiresAtMs);
    },
    async delete(scope: string, key: string): Promise<void> {
      await platform.setValue(...checked(scope, key), '');
    },
  };
}

/**
 * Reads one of the organization's values, which all its pipelines share. A key that is missing or
 * has expired is `null`.
 */
export function kvGet<T = unknown>(
  ctx: Context,
  scope: string,
  key: string,
): RestatePromise<T | null> {
  return hostOf(ctx, 'kvGet').step('kvGet', (platform) => kvOn(platform).get<T>(scope, key));
}

/** Writes a JSON value. If the step is retried, it does not undo what others have written since. */
export function kvSet(
  ctx: Context,
  scope: string,
  key: string,
  value: unknown,
  options?: KvOptions,
): RestatePromise<void> {
  return hostOf(ctx, 'kvSet').step('kvSet', (platform) =>
    kvOn(platform).set(scope, key, value, options),
  );
}

/** Deletes a key, whether or not it is there. */
export function kvDelete(ctx: Context, scope: string, key: string): RestatePromise<void> {
  return hostOf(ctx, 'kvDelete').step('kvDelete', (platform) => kvOn(platform).delete(scope, key));
}
