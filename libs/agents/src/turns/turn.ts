import type { TurnInput } from '@penstock/api';
import { failure } from '@penstock/sdk/delegation';
import type { Context } from '@restatedev/restate-sdk';
import type { ModelMessage, ToolCallPart, ToolResultPart } from 'ai';
import { stringifyJson, type ToolResult } from 'penstock/sdk';
import type { AgentSteps } from '../hosting';
import type { Library } from '../library';
import type { Reply } from '../models/call';
import type { ModelLimiter } from '../models/limiter';
import { messageOf, requireWhole, textOf, toolCallsOf } from '../models/reply';
import { correctionOf } from '../output/judge';
import { Checkouts } from '../repos/checkouts';
import { isRepoTool } from '../repos/tools';
import { Workspace } from '../repos/workspace';
import { Gateway } from '../tools/gateway';
import type { ToolCall } from '../tools/tool';
import type { Toolbox } from '../tools/toolbox';
import { ASK_PERSON, askPerson } from './asking';
import { brief, type Briefing } from './briefing';
import { keepConversation } from './conversation';
import { modelStep, type JudgedReply } from './model-step';

/** A longer result of a tool would crowd out the conversation. */
const LONGEST_RESULT = 50_000;

export interface TurnDependencies {
  library: Library;
  toolbox: Toolbox;
  limiter: ModelLimiter;
  checkouts: Checkouts;
}

/** One turn of an agent. Each thing that it decides on comes from its input or its journal. */
export class Turn {
  private readonly gateway: Gateway;
  private readonly messages: ModelMessage[];
  private readonly replies: JudgedReply[] = [];
  private workspace: Workspace | undefined;

  constructor(
    private readonly deps: TurnDependencies,
    private readonly ctx: Context,
    private readonly steps: AgentSteps,
    private readonly input: TurnInput,
  ) {
    this.gateway = new Gateway(deps, ctx, steps);
    this.messages = [{ role: 'user', content: input.prompt }];
  }

  async take() {
    const { deps, steps, input, messages } = this;
    const briefing = await steps.take({ name: 'journal-briefing' }, (platform) =>
      brief(deps, platform, input, this.ctx.loopLaunched),
    );
    const { last, pullRequest, heldChange } = await this.work(briefing);
    const { conversation } = briefing;
    if (input.agent?.name) {
      await steps.take({ name: 'journal-conversation' }, (platform) =>
        keepConversation(platform, input, {
          ...conversation,
          turns: [...conversation.turns, messages],
        }),
      );
    }
    return {
      ...this.outputOf(last),
      ...(pullRequest && { prUrl: pullRequest.url, pullRequest }),
      ...(heldChange && { heldChange }),
    };
  }

  /** A turn that fails, or whose output does not fit, pushes nothing. */
  private async work(briefing: Briefing) {
    const {
      deps: { checkouts },
      steps,
      gateway,
      input: { branch, prompt, holdsChange },
    } = this;
    const { repo } = briefing;
    if (!repo || !branch) return { last: await this.converse(briefing) };

    const turnId = this.ctx.runRef.runId;
    try {
      this.workspace = await Workspace.open(
        { checkouts, steps, gateway, turnId, branch },
        repo.name,
        repo.settings,
      );
      const last = await this.converse(briefing);
      if (last.verdict && 'mistakes' in last.verdict) return { last };
      // A structured answer is JSON, which would make a poor title.
      const description = last.verdict ? (prompt.trim().split('\n')[0] ?? '') : textOf(last);
      if (holdsChange) return { last, heldChange: await this.workspace.holdBack(description) };
      return { last, pullRequest: await this.workspace.publish(description) };
    } finally {
      checkouts.release(turnId);
    }
  }

  /** Calls the model and its tools until it has given its last answer. */
  private async converse(briefing: Briefing): Promise<JudgedReply> {
    const { messages, replies } = this;
    for (let corrected = 0; ;) {
      const reply = await modelStep(this.deps, this.steps, {
        briefing,
        messages: [...briefing.conversation.turns.flat(), ...messages],
        outputSchema: this.input.outputSchema,
      });
      requireWhole(reply, briefing.modelRef);
      replies.push(reply);
      messages.push(messageOf(reply));

      const { verdict } = reply;
      if (toolCallsOf(reply).length > 0) {
        if (replies.length - corrected >= briefing.maxSteps) {
          const message = `The turn has reached its limit of ${briefing.maxSteps} model calls`;
          throw failure('agent_step_limit', message);
        }
        messages.push({ role: 'tool', content: await this.useTools(reply, briefing) });
      } else if (verdict && 'mistakes' in verdict && corrected < briefing.corrections) {
        corrected++;
        messages.push({ role: 'user', content: correctionOf(verdict.mistakes) });
      } else return reply;
    }
  }

  private async useTools(reply: Reply, briefing: Briefing): Promise<ToolResultPart[]> {
    const { caller, auth, reach, entity } = this.input;
    const { conversation, surface } = briefing;
    const speaker = {
      caller,
      role: conversation.role,
      surface,
      contexts: { reach, entity },
      isAgent: true,
    };
    const results = [];
    for (const call of toolCallsOf(reply)) {
      const { toolName: name, toolCallId } = call;
      const args = reply.garbled.includes(toolCallId) ? undefined : call.input;
      const result = await this.useTool(
        { ...speaker, name, args, capabilities: auth?.capabilities },
        briefing,
      );
      results.push(resultPart(call, result));
    }
    return results;
  }

  private useTool(call: ToolCall, { tools }: Briefing): Promise<ToolResult> {
    const { ctx, workspace } = this;
    const { name, args } = call;
    if (this.input.interactive && !ctx.loopLaunched && name === ASK_PERSON.name) {
      return askPerson(ctx, args);
    }
    if (!workspace || !isRepoTool(name)) return this.gateway.pass(call);
    return workspace.call(name, args, { isOffered: tools.some((tool) => tool.name === name) });
  }

  private outputOf(last: JudgedReply) {
    const total = (amountOf: (reply: Reply) => number) =>
      Number(this.replies.reduce((sum, reply) => sum + amountOf(reply), 0).toPrecision(12));
    const { verdict } = last;
    return {
      result: textOf(last),
      ...(verdict &&
        ('output' in verdict
          ? { structuredOutput: verdict.output }
          : { outputError: `The output does not fit. ${verdict.mistakes.join(' ')}` })),
      usage: {
        inputTokens: total(({ usage }) => usage.inputTokens),
        outputTokens: total(({ usage }) => usage.outputTokens),
      },
      costUsd: total(({ costUsd }) => costUsd),
    };
  }
}

function resultPart({ toolCallId, toolName }: ToolCallPart, result: ToolResult): ToolResultPart {
  const said = result.success ? result.data : `The call failed. ${result.error}`;
  const whole = typeof said === 'string' && said !== '' ? said : stringifyJson(said);
  const omitted = whole.length - LONGEST_RESULT;
  const text =
    omitted > 0
      ? `${whole.slice(0, LONGEST_RESULT)}\n[${omitted} more characters are left out]`
      : whole;
  const output = {
    type: result.success ? 'text' : 'error-text',
    value: text.toWellFormed(),
  } as const;
  return { type: 'tool-result', toolCallId, toolName, output };
}
