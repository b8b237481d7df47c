import { once } from 'node:events';
import { categoryOf, failure, isFailure } from '@penstock/sdk/delegation';
import { messageOf } from '@penstock/sdk/errors';
import { widgetsOn } from '@penstock/sdk/widgets';
import { RetryableError, TerminalError, type Context } from '@restatedev/restate-sdk';
import {
  ApprovalCancelledError,
  awaitApproval,
  type ApprovalOptions,
  type ToolErrorCategory,
  type ToolResult,
} from 'penstock/sdk';
import type { AgentPlatform, AgentSteps } from '../hosting';
import type { Library } from '../library';
import { ModelLimiter } from '../models/limiter';
import { approvalFor, checkedArguments } from './arguments';
import { AGENT_RUN, handOff } from './hand-off';
import type { ToolCall } from './tool';
import type { Toolbox } from './toolbox';

const DEFAULT_CALLS_PER_MINUTE = 120;
const TIMEOUT_MS = 5 * 60_000;

/** What any tool answers in a dry run, without being called. */
const DRY_RESULT = { dryRun: true };

const CATEGORIES: ToolErrorCategory[] = [
  'not_granted',
  'unknown_tool',
  'invalid_input',
  'rate_limited',
  'not_approved',
];

type Refusal = Extract<ToolResult, { success: false }>;

/** Journals hold this shape. */
interface Admission {
  refusal?: Refusal;
  approval?: ApprovalOptions;
}

/** The one way to a tool, for code and agents alike. A refusal is a failed step, and a result. */
export class Gateway {
  private calls = 0;

  constructor(
    private readonly deps: { library: Library; toolbox: Toolbox; limiter: ModelLimiter },
    private readonly ctx: Context,
    private readonly steps: AgentSteps,
  ) {}

  async pass(call: ToolCall): Promise<ToolResult> {
    const { steps } = this;
    const idempotencyKey = `${this.ctx.runRef.runId}-${this.calls++}`;
    const admission = await steps.take({ name: 'journal-admission' }, (platform) =>
      this.admit(platform, call, idempotencyKey).catch((error): Admission => ({
        refusal: asRefusal(error),
      })),
    );
    const refusal = admission.approval ? await this.ask(admission.approval) : admission.refusal;

    const result = await this.step(call.name, async (platform) => {
      if (refusal) throw failure(refusal.errorCategory, refusal.error);
      return (await this.use(platform, call, idempotencyKey)) ?? null;
    });
    const startsTurn = result.success && call.name === AGENT_RUN.name && !this.ctx.loopLaunched;
    return startsTurn ? handOff(this.ctx, call).catch(asRefusal) : result;
  }

  /** Takes the step that history shows for a call. */
  async step<Data>(
    tool: string,
    work: (platform: AgentPlatform) => Promise<Data>,
  ): Promise<ToolResult<Data>> {
    try {
      const data = await this.steps.take(
        { name: `tool ${tool.slice(0, 100)}`, type: 'tool' },
        work,
      );
      return { success: true, data };
    } catch (error) {
      return asRefusal(error);
    }
  }

  /** The rate limit comes before the approval, so that no agent floods people with requests. */
  private async admit(platform: AgentPlatform, call: ToolCall, holder: string): Promise<Admission> {
    const { ready, grant } = await this.prepare(call);
    const limit = this.deps.library.tools?.callsPerMinute ?? DEFAULT_CALLS_PER_MINUTE;
    const name = `tool/${call.caller.scenario}/${call.name}`;
    if (!(await platform.holdSlot({ name, holder, limit }, 60_000))) {
      const message = `The scenario has called "${call.name}" ${limit} times in the last minute, which is the limit`;
      throw failure('rate_limited', message);
    }
    const isRisky = (grant.risky ?? ready.isRisky) && !this.ctx.loopLaunched;
    return isRisky ? { approval: approvalFor(call, grant) } : {};
  }

  private async prepare({ caller, capabilities, name, args, isAgent }: ToolCall) {
    const { tool, grant } = await this.deps.toolbox.granted(caller.scenario, capabilities, name);
    const ready = await tool.prepare(checkedArguments(args), isAgent).catch(asToolFailure);
    return { ready, grant };
  }

  private async ask(approval: ApprovalOptions): Promise<Refusal | undefined> {
    const refused = (error: string) =>
      ({ success: false, errorCategory: 'not_approved', error }) as const;
    try {
      const { actionId, note } = await awaitApproval(this.ctx, approval);
      if (actionId === 'approve') return undefined;
      return refused(`A person has denied the call${note ? `: ${note}` : ''}`);
    } catch (error) {
      if (!isFailure(error)) throw error;
      const what =
        error instanceof ApprovalCancelledError ? 'has approved' : 'could be asked about';
      return refused(`Nobody ${what} the call (${error.message})`);
    }
  }

  /** The grant is looked at again, since it may have been taken back while a person decided. */
  private async use(platform: AgentPlatform, call: ToolCall, idempotencyKey: string) {
    const { ready } = await this.prepare(call);
    if (this.ctx.loopLaunched) return DRY_RESULT;
    const { runId, definitionHash, scenario } = call.caller;
    const runRef = { runKind: 'pipeline', runId, definitionHash } as const;
    const auth = { runRef, scenarioId: scenario ?? '', role: call.role };

    const { library, limiter } = this.deps;
    return withinTimeLimit(platform, (signal) => {
      const context = { auth, idempotencyKey, signal, widgets: widgetsOn(() => platform) };
      return ready.run({ context, platform, surface: call.surface, library, limiter });
    });
  }
}

/** Does a tool's work. It gives up after five minutes, even on work that ignores its signal. */
export async function withinTimeLimit<T>(
  platform: AgentPlatform,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const stopping = new AbortController();
  const timer = setTimeout(
    () => stopping.abort(new Error('It did not finish within five minutes')),
    TIMEOUT_MS,
  );
  const signal = AbortSignal.any([platform.signal, stopping.signal]);
  const gaveUp = once(signal, 'abort').then(() => Promise.reject(signal.reason));
  try {
    return await Promise.race([work(signal), gaveUp]);
  } catch (error) {
    return asToolFailure(error);
  } finally {
    clearTimeout(timer);
  }
}

/** A tool is not tried again unless it asks for that, since it may have done half of its work. */
function asToolFailure(error: unknown): never {
  if (error instanceof RetryableError) throw error;
  if (error instanceof TerminalError && categoryOf(error)) throw error;
  // Some clients throw a plain object.
  const reason: unknown = Object(error).message ?? error;
  const hasReason = typeof reason === 'string' && reason !== '';
  throw failure('tool_failed', hasReason ? messageOf(error) : 'It gave no reason');
}

function asRefusal(error: unknown): Refusal {
  if (!isFailure(error)) throw error;
  const errorCategory = CATEGORIES.find((each) => each === categoryOf(error)) ?? 'tool_failed';
  return { success: false, errorCategory, error: error.message };
}
