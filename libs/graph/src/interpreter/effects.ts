import type { Json } from '@penstock/json';
import type { Step } from './result';

/**
 * The interpreter's only way to the outside. A gate and a test differ in what they pass here, and
 * in nothing else. An effect fails its step by throwing a `StepError`.
 */
export interface Effects {
  /** Called before each step of this graph. */
  beginStep(step: Readonly<Step>): StepEffects;
  /** Called between steps after a long stretch of computing, so that other work gets a turn. */
  yieldTurn(): Promise<void>;
}

/** The effects of one step. The steps of a graph nested in it begin here too. */
export interface StepEffects extends Effects {
  /** The reply, and any error, hold no secret. */
  request(call: RequestCall): Promise<HttpReply>;
  /** Called once, when the step's record is complete. */
  end(errorClass: string | null): void;
}

/** A request whose secrets are still to be filled in, so that the interpreter never holds one. */
export interface RequestCall {
  connection: string | undefined;
  timeoutMs: number;
  secretNames: readonly string[];
  build(secrets: ReadonlyMap<string, string>): HttpRequest;
}

export interface HttpRequest {
  method: string;
  /** Absolute or, with a connection, relative to its base URL. */
  url: string;
  /** Names are in lower case. */
  headers: Record<string, string>;
  body: string | undefined;
}

export type HttpReply = { status: number; headers: Record<string, string>; body: Json };
