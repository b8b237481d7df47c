/**
 * What a `.pipeline.ts` file imports: Restate's SDK, and the helpers through which a run reaches
 * the rest of Penstock.
 *
 * @module
 */

/** Restate's SDK. Use this one: a pipeline that is built with another copy is not served. */
export * as restate from '@restatedev/restate-sdk';
export { RestatePromise, TerminalError } from '@restatedev/restate-sdk';

export type * from './agent-types';
export { runAgent, runAgentWithFallback, safeRunAgent } from './agents';
export type { BlobRef } from '@penstock/api/blobs';
export type { BlobContent, Blobs } from './blobs';
export type { PipelineConfig, RunRef, Surface } from './context';
export {
  bindContext,
  unbindContext,
  type About,
  type BindOptions,
  type ContextRef,
} from './contexts';
export { recordMeasure, type Measure, type MeasuredRun } from './measures';
export { defineEvent, emitEvent, type EventDefinition, type Events } from './events';
export { runGate, type GateAnswer } from './gate';
export { withInputSchema, type InputOptions } from './input-schema';
export { parseJson, stringifyJson } from './json';
export { kvDelete, kvGet, kvSet, type KvOptions } from './kv';
export {
  notify,
  telegramAccountStatus,
  type MessageButton,
  type NotifyOptions,
  type TelegramAccountStatus,
} from './messages';
export { reportProgress, reportRunSummary, type Progress } from './progress';
export type { ProposerAnswer, ProposerBrief } from './proposals';
export type {
  ApprovalAction,
  ApprovalAnswer,
  ApprovalOptions,
  Assignee,
  ChosenAction,
  RequestOptions,
  RequestOutcome,
  Vote,
} from './request-types';
export {
  ApprovalCancelledError,
  askQuestion,
  awaitApproval,
  awaitApprovalDispatch,
  requestApproval,
  requestGrant,
  requestInput,
} from './requests';
export {
  subscribeResource,
  waitForResource,
  type ResourceEvent,
  type ResourceNews,
  type ResourcePolicy,
  type Subscription,
} from './resources';
export { runtime, type Runtime } from './runtime';
export { recordSpend, type Spend } from './spend';
export {
  callTool,
  defineTool,
  type CallToolOptions,
  type ToolContext,
  type ToolDefinition,
  type ToolErrorCategory,
  type ToolResult,
} from './tools';
export * from './widget-types';
export { attachWidgetMedia, closeWidget, openWidget, updateWidget, widgetEvents } from './widgets';
export {
  runWorkflow,
  safeRunWorkflow,
  type SafeWorkflowResult,
  type WorkflowOptions,
  type WorkflowResult,
} from './workflows';
