import type { Json, JsonObject } from '@penstock/json';
import type { StatusEntry, Step } from './result';

/**
 * The interpreter's only way to the outside. A gate, a test and a durable run differ in what they
 * pass here, and in nothing else. An effect fails its step by throwing a `StepError`.
 */
export interface Effects {
  /** Called before each step of this graph. */
  beginStep(step: Readonly<Step>, retry: RetryPolicy): StepEffects;
  /** Called before each node runs. A promise lets other work have a turn first. */
  yieldTurn(): Promise<void> | undefined;
}

/** The effects of one step. */
export interface StepEffects {
  /** For the graph that a `for-each` runs on one element. Called in the elements' order. */
  forElement(element: Element): Effects;
  /** The reply, and any error, hold no secret. */
  request(call: RequestCall): Promise<HttpReply>;
  /** Gives the action's result, or `undefined` in a run that only reports its actions. */
  act(action: Action): Promise<JsonObject | undefined>;
  /** Called once, when the step's record is complete. */
  end(errorClass: string | null): void;
}

export interface Element {
  value: Json;
  index: number;
  /** The length of its list. */
  count: number;
  /** Other elements may be under way at the same time. */
  isConcurrent: boolean;
}

/** How a durable run repeats a step that fails for a passing reason. */
export interface RetryPolicy {
  maxAttempts: number;
  initialMs: number;
  maxMs: number;
}

/** What only a durable run carries out. */
export type Action =
  | { kind: 'write-status'; entry: StatusEntry }
  | { kind: 'set-subject-key'; key: string; value: string }
  | { kind: 'apply-order-status'; key: string; value: string; entry: StatusEntry }
  | { kind: 'wait'; durationMs: number }
  | { kind: 'wait'; until: string }
  | { kind: 'call-pipeline'; pipeline: string; handler: string; input: JsonObject }
  | { kind: 'approval'; options: JsonObject }
  | { kind: 'notify'; options: JsonObject }
  | { kind: 'agent'; options: JsonObject };

/** A request whose secrets are still to be filled in, so that the interpreter never holds one. */
export interface RequestCall {
  connection: string | undefined;
  timeoutMs: number;
  /** Whether anything reads the reply's body. If not, one that cannot be read is null. */
  needsBody: boolean;
  secretNames: readonly string[];
  /** The request with a placeholder for each secret. */
  shown: HttpRequest;
  build(secrets: ReadonlyMap<string, string>): HttpRequest;
}

export interface HttpRequest {
  method: string;
  /** Absolute or, with a connection, relative to its base URL. */
  url: string;
  /** Names are in lower case. */
  headers: Record<string, string>;
  body: string | undefined;
  /** The URL is one value from the run's data, to be read as a link from the connection's base. */
  isLink?: true;
  /** The body is a form, whose escapes are bytes of UTF-8. */
  isForm?: boolean;
}

export type HttpReply = {
  status: number;
  /** Names are in lower case. Only a repeated `set-cookie` is a list. */
  headers: Record<string, string | string[]>;
  body: Json;
};
