import type { Context, RestatePromise } from '@restatedev/restate-sdk';
import { z } from 'zod';
import { objectJson } from './events';
import { hostOf } from './host';
import { parseJson } from './json';
import { fitting } from './values';

/** What a gate says. */
export interface GateAnswer<Output = Record<string, unknown>> {
  /** `errored` means that the graph broke, and `skipped` that the trigger has none. */
  verdict: 'allowed' | 'rejected' | 'errored' | 'skipped';
  /** It is allowed or skipped. */
  passed: boolean;
  reasons: string[];
  /** The rules that the input breaks. An answer that passes has only warnings. */
  violations: {
    code: string;
    field: string | null;
    message: string;
    severity: 'error' | 'warning';
  }[];
  /** The data as the graph left it, or the input if it was skipped. */
  output: Output;
  /** A gate writes none of these itself. */
  statusEntries: { statusTag: string; name: string; phase?: string }[];
  /** A gate publishes none of these itself. */
  emittedEvents: { eventType: string; payload: unknown }[];
  /** The gate's own run, unless it was skipped. */
  runId: string | null;
}

/** Asks the graph on a trigger. A rejection is an answer, and does not throw. */
export function runGate<Output = Record<string, unknown>>(
  ctx: Context,
  trigger: string,
  input: object,
): RestatePromise<GateAnswer<Output>> {
  return hostOf(ctx, 'runGate').step('runGate', async (platform) => {
    fitting(z.string(), trigger, 'The trigger');
    return parseJson(await platform.askGate(trigger, objectJson(input, "A gate's input")));
  });
}
