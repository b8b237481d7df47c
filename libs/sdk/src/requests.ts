import { TerminalError, type Context, type RestatePromise } from '@restatedev/restate-sdk';
import { z } from 'zod';
import { hostOf, type Work } from './host';
import type {
  ApprovalAnswer,
  ApprovalOptions,
  ChosenAction,
  RequestOptions,
  RequestOutcome,
} from './request-types';
import { fitting, jsonOf } from './values';
import { APPROVAL_WIDGET_ACTION_ID, type RequestWidget } from './widget-types';

/** A request has closed with no answer. The message starts with `expired:` or `cancelled:`. */
export class ApprovalCancelledError extends TerminalError {
  override name = 'ApprovalCancelledError';
}

/** @internal */
export function opening(kind: string, options: object, detached = false): Work<string> {
  return async (platform) => {
    const { key, ...sent }: { key?: unknown } = { ...options };
    fitting(z.string().min(1).optional(), key, "The request's key");
    const members = Object.entries(sent).map(([name, value]) => {
      // In JSON it would be null, which for an expiry means never.
      if (Number.isNaN(value)) throw new TerminalError(`${name} is NaN`);
      const isZod = value instanceof z.ZodType;
      return [name, isZod ? z.toJSONSchema(value, { io: 'input', unrepresentable: 'any' }) : value];
    });
    const optionsJson = jsonOf(Object.fromEntries(members), 'The request');
    return (await platform.askPeople(kind, optionsJson, detached)).id;
  };
}

const KINDS = {
  awaitApproval: 'approval',
  askQuestion: 'question',
  requestGrant: 'grant',
  requestInput: 'input',
};

function ask<T>(
  ctx: Context,
  name: keyof typeof KINDS,
  options: RequestOptions,
  read: (outcome: RequestOutcome) => T,
) {
  const title = typeof options?.title === 'string' ? options.title : '';
  const key = typeof options?.key === 'string' ? options.key : undefined;
  const asking = { name, title, key, open: opening(KINDS[name], options) };
  return hostOf(ctx, name).ask(asking, (outcome) => {
    if (outcome.decision === 'cancelled') throw new ApprovalCancelledError(outcome.reason ?? '');
    return read(outcome);
  });
}

/** Asks people to choose an action, and waits for as long as that takes. */
export function awaitApproval(
  ctx: Context,
  options: ApprovalOptions,
): RestatePromise<ApprovalAnswer> {
  return ask(ctx, 'awaitApproval', options, (outcome) => {
    const { actionId, note, data, votes, customReply = '' } = outcome;
    if (actionId === undefined) return { customReply };
    return { actionId, ...(note && { note }), ...(data !== undefined && { data }), votes };
  });
}

interface DispatchOptions<Result> extends ApprovalOptions {
  /** Without `actions`, any other ids than `approve` and `deny` here are the buttons. */
  byActionId: Record<string, (answer: ChosenAction) => Result | Promise<Result>>;
  /** Without this, a typed reply is only a comment. */
  onCustomReply?: (text: string) => Result | Promise<Result>;
}

/**
 * Asks as `awaitApproval` does, and gives what the chosen action's handler gives. Await it on its
 * own.
 */
export async function awaitApprovalDispatch<Result>(
  ctx: Context,
  { byActionId, onCustomReply, ...options }: DispatchOptions<Result>,
): Promise<Result> {
  const handlers = new Map(Object.entries(byActionId));
  const isOfPage = (id: string) => options.widget && id === APPROVAL_WIDGET_ACTION_ID;
  const ids = [...handlers.keys()].filter((id) => !isOfPage(id));
  const isUsual = ids.every((id) => id === 'approve' || id === 'deny');
  const actions = options.actions ?? (isUsual ? undefined : ids);
  const request = { ...options, actions, commentsOnly: !onCustomReply };

  const answer = await awaitApproval(ctx, request);
  if (answer.actionId === undefined) {
    if (onCustomReply) return onCustomReply(answer.customReply);
    throw new TerminalError('Someone typed a reply, and there is no onCustomReply');
  }
  const handler = handlers.get(answer.actionId);
  if (!handler) throw new TerminalError(`byActionId has no handler for "${answer.actionId}"`);
  return handler(answer);
}

/**
 * Opens an approval, and gives its `hitlId` at once. The answer is the event `hitl:responded`. The
 * request outlives a run that succeeds, and closes with one that ends otherwise.
 */
export function requestApproval(ctx: Context, options: ApprovalOptions): RestatePromise<string> {
  return hostOf(ctx, 'requestApproval').step('requestApproval', opening('approval', options, true));
}

/** Gives one of the `options`, which are its buttons, or whatever someone types. */
export function askQuestion(
  ctx: Context,
  options: RequestOptions & { options?: readonly string[] | undefined },
): RestatePromise<string> {
  return ask(ctx, 'askQuestion', options, (of) => of.customReply ?? '');
}

/**
 * Gives no more than was asked for, or than the person holds, and nothing if they deny it.
 * `customOverrides` is what they have written, and grants nothing.
 */
export function requestGrant(
  ctx: Context,
  options: RequestOptions & { capabilities: readonly string[] },
): RestatePromise<{ approvedCapabilities: string[]; customOverrides?: string }> {
  return ask(ctx, 'requestGrant', options, (outcome) => {
    const { approvedCapabilities = [], customReply, note } = outcome;
    const customOverrides = customReply ?? note;
    return { approvedCapabilities, ...(customOverrides && { customOverrides }) };
  });
}

/**
 * Gives an object that fits a JSON Schema, to which a Zod schema is converted. One that does not is
 * refused, and the request stays open.
 */
export function requestInput<Input = Record<string, unknown>>(
  ctx: Context,
  options: RequestOptions & { inputSchema: object; widget?: RequestWidget | undefined },
): RestatePromise<Input> {
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- it has passed the schema
  return ask(ctx, 'requestInput', options, ({ data }) => data as Input);
}
