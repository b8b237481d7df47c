import { AsyncLocalStorage } from 'node:async_hooks';
import type { BlobChunk } from '@penstock/api/blobs';
import { TerminalError, type Context, type RestatePromise } from '@restatedev/restate-sdk';
import type { ZodType } from 'zod';
import type { PullRequest } from './agent-types';
import type { JsonFormat } from './payloads';
import type { Progress } from './progress';
import type { RequestOutcome } from './request-types';

// What the helpers need of whatever runs them: a worker, or a mock context.

export interface ResourceQuery {
  resource: string;
  cursor: string;
  untilMs: number | undefined;
  authors: string[];
  ignoredAuthors: string[];
}

/** What a helper has another run do. */
export interface Order {
  kind: 'turn' | 'tool' | 'workflow' | 'proposer';
  inputJson: string;
  pipeline?: string;
  idempotencyKey?: string | undefined;
  /** Set for a turn that an agent hands on: the caller of that agent's own turn, as JSON. */
  callerJson?: string;
}

/** How that run has ended. Journals hold this shape. */
export interface Answer {
  runId: string;
  pipeline: string;
  status: 'SUCCEEDED' | 'FAILED' | 'CANCELLED' | 'KILLED';
  output: unknown;
  errorClass: string | null;
  reason: string;
  finishedAt: string;
  /** The latest pull request that an agent below the run has opened or added to. */
  prUrl?: string;
}

/** What is to reach a widget's page. */
export interface WidgetPush {
  id: string;
  stateJson?: string;
  eventJson?: string;
  media?: { name: string; contentType: string; content: Uint8Array };
  close?: boolean;
}

export interface SubmitBatch {
  submitsJson: string;
  lastSeq: number;
  closed: boolean;
}

/** What a step can ask of Penstock. Values are JSON text, and a refusal is a `TerminalError`. */
export interface Platform {
  /** These continue the run's trace below the step, with its caller's baggage. */
  readonly traceHeaders: { traceparent: string; tracestate?: string; baggage?: string };
  now(): number;
  /** Empty if there is none. */
  getValue(scope: string, key: string): Promise<string>;
  /** An empty value deletes the key. */
  setValue(scope: string, key: string, valueJson: string, expiresAtMs?: number): Promise<void>;
  /** Gives the event's id. */
  emitEvent(type: string, payloadJson: string, resources: string[]): Promise<string>;
  recordMeasure(measureJson: string): Promise<void>;
  askGate(trigger: string, inputJson: string): Promise<string>;
  bookSpend(spend: {
    service: string;
    costUsd: number;
    billing: string;
    units: Record<string, number>;
  }): Promise<void>;
  /** Gives a cursor. */
  openResource(resource: string, sinceMs?: number): Promise<string>;
  /** Says that an event is there already, or else has the step signalled when one is. */
  watchResource(query: ResourceQuery): Promise<boolean>;
  readResource(query: ResourceQuery): Promise<{ eventsJson: string; cursor: string }>;
  askPeople(
    kind: string,
    optionsJson: string,
    detached: boolean,
  ): Promise<{ id: string; expiresAt: string }>;
  /** Says whether it was open. */
  pushToWidget(change: WidgetPush): Promise<boolean>;
  /** If the step `waits`, and there are none, it is signalled when there are. */
  takeSubmits(widgetId: string, after: number, waits: boolean): Promise<SubmitBatch>;
  bindContext(optionsJson: string, remove: boolean): Promise<void>;
  /** Gives the delivery's id. */
  notify(optionsJson: string): Promise<string>;
  checkTelegram(account: string): Promise<string>;
  /** Gives the run's id. */
  delegate(order: Order): Promise<string>;
  waitDelegated(runId: string): Promise<Answer>;
  /** Pushes the change that a turn has held back for its caller, and gives its pull request. */
  pushChange(changeJson: string): Promise<PullRequest>;
  /** The caller may reuse the chunk's memory once this has resolved. */
  writeBlob(blobId: string, position: number, chunk: BlobChunk): Promise<void>;
  readBlob(blobId: string, position: number): Promise<BlobChunk>;
}

export type Work<T> = (platform: Platform) => Promise<T>;

/** One step that waits between two journal entries. */
export interface Wait {
  open<T>(work: Work<T>): RestatePromise<T>;
  /** Until the step is signalled, or the time is up. */
  rest(timeoutMs: number): PromiseLike<unknown>;
  close<T>(work: Work<T>): RestatePromise<T>;
}

export interface Asking {
  name: string;
  /** Tells the request from another that an edit has put in its place. */
  title: string;
  /** Does that in the title's place, if the author has given one. */
  key?: string | undefined;
  /** Gives the request's id. */
  open: Work<string>;
}

export interface RunHost {
  readonly runId: string;
  readonly organizationId?: string;
  /**
   * Only `name` is compared on replay, so it is the helper's own and never holds an argument. The replay
   * of a failed run tells steps of one name apart by their `key`, or else by their order.
   */
  step<T>(name: string, work: Work<T>, key?: string): RestatePromise<T>;
  /** Follows one step with another, in a promise that Restate's combinators take. */
  flatMap<T, U>(first: RestatePromise<T>, next: (value: T) => RestatePromise<U>): RestatePromise<U>;
  wait(name: string, label?: string): Wait;
  /**
   * One step that opens a request and waits for its outcome. `read` makes
   * the step's result of that, or throws a `TerminalError`.
   */
  ask<T>(asking: Asking, read: (outcome: RequestOutcome) => T): RestatePromise<T>;
  /** The same for a run that `open` starts. */
  delegate<T>(name: string, open: Work<string>, read: (answer: Answer) => T): RestatePromise<T>;
  setProgress(progress: Progress): void;
  setSummary(text: string): void;
  /** The schema of an event that the run's feature declares. */
  eventSchema(name: string): ZodType | undefined;
}

export const HOST = Symbol.for('penstock.host');

/** For the helpers that take no context. `platform` is set within a step. */
export const ambient = new AsyncLocalStorage<{
  host: RunHost;
  format: JsonFormat;
  platform?: Platform;
  /** The step's body has returned. */
  hasEnded?: boolean;
}>();

export function findHost(context: Context | undefined): RunHost | undefined {
  return context && Reflect.get(context, HOST);
}

export function hostOf(context: Context, helper: string): RunHost {
  const host = findHost(context);
  if (!host) throw new TerminalError(`${helper} takes the ctx of a handler as its first argument`);
  if (ambient.getStore()?.platform) {
    throw new TerminalError(`${helper} is a step of its own, and cannot be called inside ctx.run`);
  }
  return host;
}
