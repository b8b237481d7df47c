import { TerminalError } from '@restatedev/restate-sdk';
import type { z } from 'zod';
import type { AgentOptions, AgentResult } from './agent-types';
import { turnChildSpec } from './agents';
import { withinStep } from './delegation';
import { ambient } from './host';
import { kvOn, type KvOptions } from './kv';
import { sending, type NotifyOptions } from './messages';
import { checkedProgress, type Progress } from './progress';
import type { ApprovalOptions } from './request-types';
import { opening } from './requests';
import { toolChildSpec, type CallToolOptions, type ToolResult } from './tools';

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
  progress: {
    /** As `reportProgress`. */
    report(progress: Progress): void;
  };
  /** The header that continues the run's trace below this step. `fetch` sends it by itself. */
  traceparent: string;
  /** The trace's other headers, if the run's caller sent them. `fetch` sends these too. */
  tracestate?: string;
  baggage?: string;
}

/** Gives the clients behind the helpers, for use inside `ctx.run`. Anywhere else it throws. */
export function runtime(): Runtime {
  const { host, platform } = ambient.getStore() ?? {};
  if (!host || !platform) {
    throw new TerminalError('runtime() is for use inside ctx.run. Outside it, use the helpers');
  }
  return {
    agents: { run: (options) => withinStep(platform, turnChildSpec(host.runId, options)) },
    tools: {
      call: (name, args = {}, options = {}) =>
        withinStep(platform, toolChildSpec(name, args, options)),
    },
    kv: kvOn(platform),
    requests: { open: (options) => opening('approval', options, true)(platform) },
    messages: { send: (options) => sending(options)(platform) },
    progress: { report: (progress) => host.setProgress(checkedProgress(progress)) },
    ...platform.traceHeaders,
  };
}
