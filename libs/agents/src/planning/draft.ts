import { setTimeout as sleep } from 'node:timers/promises';
import { checkDefinition, definitionJsonSchema } from '@penstock/graph';
import { parseJson, type Json } from '@penstock/json';
import { millisecondsOf } from '@penstock/restate';
import { RetryableError } from '@restatedev/restate-sdk';
import type { ModelMessage } from 'ai';
import { modelOf, required, type Library, type Model } from '../library';
import { callModel, type Question, type Reply } from '../models/call';
import { messageOf, requireWhole, textOf } from '../models/reply';
import { correctionOf, readJson } from '../output/judge';
import { planningBrief } from './brief';
import { unknownNames } from './names';

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 60_000;

export interface PlanOrder {
  scenarioId: string;
  inputSchema: object | undefined;
  modelRef: string | undefined;
  attempts: number;
  /** Hears of each draft that is sent back. */
  onRefused(faults: string[]): void;
}

export interface Drafted {
  /** Unset if no draft passed. */
  plan: Json | undefined;
  warnings: string[];
  costUsd: number;
}

/** Has a model draft a scenario's plan, until one passes the checks of a saved graph. */
export async function draftPlan(library: Library, order: PlanOrder): Promise<Drafted> {
  const scenario = required(library.scenarios, 'scenario', order.scenarioId);
  const model = modelOf(library, order.modelRef ?? scenario.agent?.modelRef);
  const system = planningBrief(library, scenario, definitionJsonSchema());
  const { description, agent, tools } = scenario;
  const facts = { inputSchema: order.inputSchema, agent, tools: tools?.map(({ name }) => name) };
  const messages: ModelMessage[] = [
    { role: 'user', content: `Plan this scenario.\n\n${description}\n\n${JSON.stringify(facts)}` },
  ];

  let costUsd = 0;
  for (let attempt = 0; attempt < order.attempts; attempt++) {
    const reply = await callPatiently(model, { system, messages });
    requireWhole(reply, model.modelRef);
    costUsd += reply.costUsd;
    const { value: plan } = readJson(textOf(reply), parseJson) ?? {};
    const { violations, warnings } = checkDefinition(plan ?? null);
    const faults =
      plan === undefined
        ? ['The answer holds no whole JSON object.']
        : [
            ...violations.map(({ path, message }) => `${path}: ${message}`),
            ...unknownNames(library, plan),
          ];
    if (faults.length === 0) return { plan, warnings, costUsd };
    order.onRefused(faults);
    messages.push(messageOf(reply), { role: 'user', content: correctionOf(faults) });
  }
  return { plan: undefined, warnings: [], costUsd };
}

/** Outside a run, no step tries a call again. */
async function callPatiently(model: Model, question: Question): Promise<Reply> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await callModel(model, question, new AbortController().signal);
    } catch (error) {
      if (!(error instanceof RetryableError) || attempt >= model.maxAttempts) throw error;
      const pauseMs = Math.min(FIRST_PAUSE_MS * 2 ** (attempt - 1), LONGEST_PAUSE_MS);
      await sleep(millisecondsOf(error.retryAfter ?? pauseMs));
    }
  }
}
