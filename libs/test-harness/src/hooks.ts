import { afterAll, beforeAll } from 'vitest';
import type { BaseStack } from './base-stack';
import { Partner } from './fakes/partner';
import { SharedStack } from './shared-stack';
import { Stack, type StackOptions } from './stack';

/**
 * With no options, this gives the stack that all test files share. With options, it starts one for
 * this file alone. That takes seconds, so do it only to change a setting or to kill a process, and
 * name the file `*.isolated.test.ts`.
 */
export function useStack(options?: StackOptions): BaseStack {
  const stack = options ? new Stack(options) : new SharedStack();
  if (stack instanceof Stack) beforeAll(() => stack.start());
  afterAll(() => stack.close());
  return stack;
}

/** A partner on loopback, and a stack whose graphs may call it. The options are `useStack`'s. */
export function usePartner(options?: StackOptions): { partner: Partner; stack: BaseStack } {
  const partner = new Partner();
  const env: Record<string, string> = {};
  beforeAll(async () => {
    await partner.start();
    // An earlier hook may have added to the options.
    Object.assign(env, options?.env, { PENSTOCK_EGRESS_ALLOW: partner.host });
  });
  afterAll(() => partner.close());
  return { partner, stack: useStack(options && { ...options, env }) };
}

/** Gives a function that keeps something open until the file's tests have ended. */
export function useParts(): <Part extends { close(): unknown }>(part: Part) => Part {
  const parts: { close(): unknown }[] = [];
  afterAll(async () => {
    for (const part of parts.toReversed()) await part.close();
  });
  return (part) => {
    parts.push(part);
    return part;
  };
}
