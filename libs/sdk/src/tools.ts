import type { Context, RestatePromise } from '@restatedev/restate-sdk';
import type { z } from 'zod';
import type { RunRef } from './context';
import { asStep, BAD_CONFIGURATION, failure, type ChildSpec } from './delegation';
import { keptJson } from './json';
import type { Widgets } from './widget-types';

export interface ToolContext {
  /** Who calls: the run, the scenario whose grant it has used, and the role that speaks. */
  auth: { runRef: RunRef; scenarioId: string; role?: string | undefined };
  /** The same if this call is made again after a crash. Pass it on to whatever the tool changes. */
  idempotencyKey: string;
  /** Aborts when the run is stopped, or the tool has taken five minutes. */
  signal: AbortSignal;
  /** Reaches open pages, as in `widgets.push({ widgetId, state })`. */
  widgets: Widgets;
}

/** The default export of a `.tool.ts` file. */
export interface ToolDefinition<Input extends z.ZodObject = z.ZodObject> {
  /** The default is the file's. */
  name?: string | undefined;
  /** Tells a model what it does, and when to use it. */
  description: string;
  input: Input;
  /** A person approves each call. */
  risky?: boolean | undefined;
  /** A throw is a failed result. Only a `restate.RetryableError` has the call made again. */
  run(input: z.output<Input>, context: ToolContext): unknown;
}

/** Gives `run` the type of its input. */
export function defineTool<Input extends z.ZodObject>(
  tool: ToolDefinition<Input>,
): ToolDefinition<Input> {
  return tool;
}

export type ToolErrorCategory =
  | 'not_granted'
  | 'unknown_tool'
  | 'invalid_input'
  | 'rate_limited'
  | 'not_approved'
  | 'tool_failed';

export type ToolResult<Data = unknown> =
  | { success: true; data: Data; error?: undefined; errorCategory?: undefined }
  | { success: false; data?: undefined; error: string; errorCategory: ToolErrorCategory };

export interface CallToolOptions {
  /** The scenario whose grants apply. The default is the run's own. */
  scenarioId?: string | undefined;
  /** Who speaks: a message goes to this role's surface. It grants nothing. */
  role?: string | undefined;
}

/** @internal */
export function toolChildSpec<Data>(
  name: string,
  args: object,
  options: CallToolOptions,
): ChildSpec<ToolResult<Data>> {
  return {
    order: () => ({ kind: 'tool', inputJson: keptJson({ ...options, name, args }, 'The call') }),
    read({ status, output, errorClass, reason }) {
      if (errorClass === BAD_CONFIGURATION) throw failure(errorClass, reason);
      // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the caller names the type
      if (status === 'SUCCEEDED') return output as ToolResult<Data>;
      return { success: false, errorCategory: 'tool_failed', error: reason };
    },
  };
}

/**
 * Calls a tool through the gateway: the scenario's grants, a rate limit and, if it is risky, a
 * person's approval. A refusal is a failed result. An unknown role is a `TerminalError`.
 */
export function callTool<Data = unknown>(
  ctx: Context,
  name: string,
  args: object = {},
  options: CallToolOptions = {},
): RestatePromise<ToolResult<Data>> {
  return asStep(ctx, 'callTool', toolChildSpec<Data>(name, args, options));
}
