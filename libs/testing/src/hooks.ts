import { Partner } from './fakes/partner';
import { Stack, type StackOptions } from './stack';

declare const beforeAll: (work: () => Promise<unknown>) => void;
declare const afterAll: (work: () => Promise<unknown>) => void;

/** A stack that runs for the tests of one file. */
export function useStack(options: StackOptions = {}): Stack {
  const stack = new Stack(options);
  beforeAll(() => stack.start());
  afterAll(() => stack.close());
  return stack;
}

/** A partner on loopback, and a stack whose graphs may call it. */
export function usePartner(options: StackOptions = {}): { partner: Partner; stack: Stack } {
  const partner = new Partner();
  const env: Record<string, string> = {};
  beforeAll(async () => {
    await partner.start();
    // An earlier hook may have added to the options.
    Object.assign(env, options.env, { PENSTOCK_EGRESS_ALLOW: partner.host });
  });
  afterAll(() => partner.close());
  return { partner, stack: useStack({ ...options, env }) };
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
