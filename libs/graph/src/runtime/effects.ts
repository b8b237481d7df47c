import type { Json, JsonObject } from '@penstock/json';
import type { Graph } from '../interpreter/compile';
import type { JsonNumber } from '../values/numbers';
import type { StatusEntry, Step } from './result';

/**
 * The interpreter's only way to the outside. A gate, a test and a durable run differ in what they
 * pass here, and in nothing else. An effect fails its step by throwing a `StepError`.
 */
export interface Effects {
  /** Called before each step of this graph. */
  beginStep(step: Readonly<Step>, retry: RetryPolicy, hasUndo: boolean): StepEffects;
  /** Called before each node runs. A promise lets other work have a turn first. */
  yieldTurn(): Promise<void> | undefined;
}

/** The effects of one step. */
export interface StepEffects {
  /** For a nested graph: that of an element, a branch or a callee. Called in their order. */
  forElement(element: Element): Effects;
  /** The reply, and any error, hold no secret. */
  request(call: RequestCall): Promise<HttpReply>;
  /** Gives the action's result, or `undefined` in a run that only reports its actions. */
  act(action: Action): Promise<JsonObject | undefined>;
  /** Gives the graph that a `call-pipeline` runs inside this run. Without one, the call is an action. */
  callee?(pipeline: string): Callee | undefined | Promise<Callee | undefined>;
  /** Gives the effects for this step's `undo`. A run that cannot undo anything lacks this. */
  forUndo?(): Effects;
  /** Called once, when the step's record is complete. */
  end(errorClass: string | null): void;
}

export interface Callee {
  key: string;
  version: number;
  graph: Graph;
}

export interface Element {
  value: Json;
  index: number;
  /** The length of its list. */
  count: number;
  /** Other elements may be under way at the same time. */
  isConcurrent: boolean;
}

/** How a durable run repeats a step that fails with a retryable error. */
export interface RetryPolicy {
  maxAttempts: number;
  initialMs: number;
  maxMs: number;
}

/** What a run asks of a quota. The result has `allowed`, and what had been `used` before. */
export interface QuotaTake {
  kind: 'take-quota';
  name: string;
  key: string;
  windowMs: number;
  max: JsonNumber;
  amount: JsonNumber;
  /** How often the run has taken from this count before. */
  ordinal: number;
}

/** The result has the event's `eventId`, `type` and `payload`, or else `timedOut`. */
export interface EventWait {
  kind: 'wait-for-event';
  resource: string;
  /** An empty list stands for any type. */
  types: string[];
  timeoutMs: number | null;
}

/** A gate carries out only the first, and a durable run all. */
export type Action =
  | QuotaTake
  | { kind: 'write-status'; entry: StatusEntry }
  | { kind: 'set-subject-key'; key: string; value: string }
  | { kind: 'apply-order-status'; key: string; value: string; entry: StatusEntry }
  | { kind: 'record-measure'; measure: JsonObject }
  | { kind: 'wait'; durationMs: number }
  | { kind: 'wait'; until: string }
  | EventWait
  | { kind: 'call-pipeline'; pipeline: string; handler: string; input: JsonObject }
  | { kind: 'approval'; options: JsonObject }
  | { kind: 'notify'; options: JsonObject }
  | { kind: 'agent'; options: JsonObject };

/** A request whose secrets are still to be filled in, so that the interpreter never holds one. */
export interface RequestCall {
  /**
   * For gRPC, the `url` is the method's path, the `headers` are metadata, and the `body` is the message
   * in protobuf's JSON form. The reply's `status` is then gRPC's, and its `body` explains a failure.
   */
  protocol: 'http' | 'grpc';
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
