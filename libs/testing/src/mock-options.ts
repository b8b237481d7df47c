import type { PullRequest } from '@penstock/sdk/agent-types';
import type {
  BindOptions,
  GateAnswer,
  Measure,
  NotifyOptions,
  Progress,
  RequestOutcome,
  ResourceEvent,
  Spend,
} from 'penstock/sdk';

/** A question's answer is a `customReply`, and an input's is `data`. */
export type MockAnswer =
  | 'expired'
  | Partial<
      Pick<
        RequestOutcome,
        'actionId' | 'note' | 'data' | 'customReply' | 'approvedCapabilities' | 'votes'
      >
    >;

/** What the world outside a handler answers. */
export interface MockOptions {
  /** The object's key or the workflow's id. */
  key?: string;
  /** The time at the start, in milliseconds since 1970. Only sleeps and timeouts move it. */
  now?: number;
  /** A dry run: tools answer dry, nothing is sent, and nobody can be asked. */
  loopLaunched?: boolean;
  /** Stand-ins for steps, by name. Any other step runs its own body, once. */
  steps?: Record<string, () => unknown>;
  /** Stand-ins for other pipelines, by `name/handler`. */
  calls?: Record<string, (input: never, key: string | undefined) => unknown>;
  /** By trigger. A gate with none is skipped. */
  gates?: Record<string, (input: never) => Partial<GateAnswer>>;
  /**
   * What people answer to the requests that it waits for, in order. A request with none, or with
   * `'expired'`, expires. An answer's `data` gets the defaults of its request's schema.
   */
  answers?: MockAnswer[];
  /**
   * What its agents answer, in order: a text, an object for a turn with an `outputSchema`, or an
   * `Error` for one that fails. A turn with none fails.
   */
  turns?: (string | object)[];
  /** Stand-ins for tools, by name. Any other has no grant, and a throw is a failed result. */
  tools?: Record<string, (args: never) => unknown>;
  /** Stand-ins for plans and graphs, by id. Each gives the deliverable, or throws to fail. */
  workflows?: Record<string, (input: never) => unknown>;
  /** The answers to its awakeables, in the order in which it makes them. */
  awakeables?: unknown[];
  /** The workflow's promises that are resolved already, by name. */
  promises?: Record<string, unknown>;
  /** The events that come while it waits, by resource. */
  resources?: Record<string, Partial<ResourceEvent>[]>;
  /** The data that is submitted on a widget, one for each `next`. */
  submits?: unknown[];
  /** The object's or workflow's state. */
  state?: Record<string, unknown>;
  /** The organization's values, by scope and key. */
  kv?: Record<string, Record<string, unknown>>;
  /** The blobs that it can read, by `blobId`, such as the `mock.blobs` of another context. */
  blobs?: Record<string, Uint8Array>;
  /** The pull request that a turn with a `repo` gives. Without one, such a turn changes nothing. */
  pullRequest?: PullRequest;
}

/** What a handler has done. */
export interface MockRecord {
  /** The names of its steps and helpers, in order. */
  steps: string[];
  /** Its calls and sends. `delayMs` is set for a send. */
  calls: { target: string; key: string | undefined; input: unknown; delayMs?: number }[];
  events: { name: string; payload: unknown; resources: string[] }[];
  measures: Measure[];
  /** What it has asked of people, with the options as they were given. */
  requests: ({ kind: string } & Record<string, unknown>)[];
  messages: NotifyOptions[];
  /** A widget is opened as one of the `requests`. */
  widgetChanges: {
    widgetId: string;
    state?: unknown;
    event?: unknown;
    media?: string;
    close?: true;
  }[];
  bindings: (BindOptions & { bound: boolean })[];
  /** The options of its agents' turns, with `outputSchema` as a JSON Schema. */
  turns: ({ prompt: string } & Record<string, unknown>)[];
  toolCalls: { name: string; args: unknown }[];
  progress: Progress[];
  summary: string | undefined;
  spend: Spend[];
  state: Record<string, unknown>;
  kv: Record<string, Record<string, unknown>>;
  /** By `blobId`. */
  blobs: Record<string, Uint8Array>;
}
