import { checkDefinition, definitionJsonSchema } from '@penstock/graph';
import { parseJson, type Json } from '@penstock/json';
import { BAD_CONFIGURATION, failure } from '@penstock/sdk/delegation';
import type { ModelMessage } from 'ai';
import { modelOf, required, type Library, type Model } from '../library';
import { callModel, type Reply } from '../models/call';
import { messageOf, requireWhole, textOf } from '../models/reply';
import { withRetries } from '../models/retries';
import { correctionOf, readJson } from '../output/judge';
import { planningBrief } from './brief';
import { unknownNames } from './names';

export interface PlanOrder {
  scenarioId: string;
  modelRef: string | undefined;
  attempts: number;
  /** Hears of each draft that is sent back. */
  onRefused(faults: string[]): void;
  /** Goes around each call of the model. A run uses it to keep within its limits. */
  meter?(model: Model, call: () => Promise<Reply>): Promise<Reply>;
  signal?: AbortSignal;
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
  const { description, agent, tools, inputSchema } = scenario;
  if (!description) {
    throw failure(BAD_CONFIGURATION, `"${order.scenarioId}" has no description to plan from.`);
  }
  const { signal = new AbortController().signal } = order;
  const facts = { inputSchema, agent, tools: tools?.map(({ name }) => name) };
  const messages: ModelMessage[] = [
    { role: 'user', content: `Plan this scenario.\n\n${description}\n\n${JSON.stringify(facts)}` },
  ];

  let costUsd = 0;
  for (let attempt = 0; attempt < order.attempts; attempt++) {
    const call = () =>
      withRetries(model, signal, () => callModel(model, { system, messages }, signal));
    const reply = await (order.meter ? order.meter(model, call) : call());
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
