import { hash } from 'node:crypto';
import type { Said } from './rules';

/** A request, whichever its wire format. */
export interface Asked {
  model: string;
  system: string;
  messages: Said[];
  tools: string[];
  schema: unknown;
  /** All of it, as it was sent. */
  body: Record<string, unknown>;
}

export interface Spoken {
  text?: string | undefined;
  /** Arguments that are text are sent as they are, by the formats that can. */
  calls?: [name: string, args: unknown][];
  /** `broken` ends the stream before the answer has. */
  stop?: 'length' | 'refusal' | 'broken';
}

export interface Exchange extends Omit<Asked, 'body'> {
  /** The events of the stream. The last `closing` of them say that the answer has ended. */
  answer(spoken: Spoken): { events: object[]; closing: number };
}

export interface WireFormat {
  path: RegExp;
  keyHeader: [name: string, prefix: string];
  /** Throws what the provider would answer with a 400. */
  read(body: unknown, url: string): Exchange;
}

export const USAGE = { input: 1000, output: 100 };

export const THOUGHT = 'Let me think.';

export function signatureOf(...signed: unknown[]): string {
  return hash('sha256', JSON.stringify(signed));
}

export function argumentsOf(args: unknown): string {
  return typeof args === 'string' ? args : JSON.stringify(args);
}

export function refuseIf(fault: string | false | undefined): void {
  if (fault) throw new Error(fault);
}
