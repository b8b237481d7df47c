import { TerminalError } from '@restatedev/restate-sdk';
import type { z } from 'zod';
import type { AgentOptions, AgentResult } from './agent-types';
import { turnWithinStep } from './agents';
import { getBlob, putBlob, streamBlob, type Blobs } from './blobs';
import { withinStep } from './delegation';
import { ambient } from './host';
import { kvOn, type KvOptions } from './kv';
import { sending, type NotifyOptions } from './messages';
import { checkedProgress, type Progress } from './progress';
import type { ApprovalOptions } from './request-types';
import { opening } from './requests';
import { toolChildSpec, type CallToolOptions, type ToolResult } from './tools';
import type { Widgets } from './widget-types';
import { widgetsOn } from './widgets';

/** The clients behind the helpers. Their calls are no steps, and a retry makes them again. */
export interface Runtime {
  agents: {
    /** As `runAgent`. */
    run<Schema extends z.ZodObject = never>(
      options: AgentOptions<Schema>,
    ): Promise<AgentResult<z.output<Schema>>>;
  };
  tools: {
    /** As `callTool`. */
    call<Data = unknown>(
      name: string,
      args?: object,
      options?: CallToolOptions,
    ): Promise<ToolResult<Data>>;
  };
  kv: {
    get<T = unknown>(scope: string, key: string): Promise<T | null>;
    set(scope: string, key: string, value: unknown, options?: KvOptions): Promise<void>;
    delete(scope: string, key: string): Promise<void>;
  };
  requests: {
    /** As `requestApproval`. Gives the `hitlId`. */
    open(options: ApprovalOptions): Promise<string>;
  };
  messages: {
    /** As `notify`. */
    send(options: NotifyOptions): Promise<{ deliveryId: string }>;
  };
  statusSurface: {
    /** Sends a message to the organization's status surface, whichever surfaces the run has. */
    send(
      options: Omit<NotifyOptions, 'surface' | 'chatId' | 'to'>,
    ): Promise<{ deliveryId: string }>;
  };
  widgets: Widgets;
  blobs: Blobs;
  progress: {
    /** As `reportProgress`. */
    report(progress: Progress): void;
  };
  /** The header that continues the run's trace below this step. `fetch` sends it by itself. */
  traceparent: string;
  /** The trace's other headers, if the run's caller sent them. `fetch` sends these too. */
  tracestate?: string | undefined;
  baggage?: string | undefined;
}

/**
 * Gives the clients behind the helpers. You can call this anywhere, such as at the top of a file. Its
 * members act for the step in which it was called or, outside that, for the step that uses them. They
 * throw if there is neither.
 */
export function runtime(): Runtime {
  const origin = ambient.getStore();
  // A callback of a client that several runs share may come in the context of another run.
  const currentStep = () => {
    const { host, platform } =
      (origin?.platform && !origin.hasEnded ? origin : ambient.getStore()) ?? {};
    if (host && platform) return { host, platform };
    throw new TerminalError('runtime() is for use inside ctx.run. Outside it, use the helpers');
  };
  const platformOf = () => currentStep().platform;
  return {
    agents: {
      run: (options) => turnWithinStep(platformOf(), currentStep().host.runId, options),
    },
    tools: {
      call: (name, args = {}, options = {}) =>
        withinStep(platformOf(), toolChildSpec(name, args, options)),
    },
    kv: {
      get: (scope, key) => kvOn(platformOf()).get(scope, key),
      set: (...entry) => kvOn(platformOf()).set(...entry),
      delete: (scope, key) => kvOn(platformOf()).delete(scope, key),
    },
    requests: { open: (options) => opening('approval', options, true)(platformOf()) },
    messages: { send: (options) => sending(options)(platformOf()) },
    statusSurface: {
      send: (options) =>
        sending({ ...options, surface: undefined, chatId: undefined, to: 'status' })(platformOf()),
    },
    widgets: widgetsOn(platformOf),
    blobs: {
      put: (content) => putBlob(platformOf(), content),
      get: (ref) => getBlob(platformOf(), ref),
      stream: (ref) => streamBlob(platformOf(), ref),
    },
    progress: { report: (progress) => currentStep().host.setProgress(checkedProgress(progress)) },
    get traceparent() {
      return platformOf().traceHeaders.traceparent;
    },
    get tracestate() {
      return platformOf().traceHeaders.tracestate;
    },
    get baggage() {
      return platformOf().traceHeaders.baggage;
    },
  };
}
