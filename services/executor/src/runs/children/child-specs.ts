import { randomUUID } from 'node:crypto';
import {
  AGENT_PIPELINE,
  CYCLE_PIPELINE,
  failedPrecondition,
  fields,
  plainRefs,
  type AgentCaller,
} from '@penstock/api';
import { turnOptionsSchema } from '@penstock/graph';
import { isJsonObject, type Json } from '@penstock/json';
import { checked, derivedId } from '@penstock/service-kit';
import { closedObject, literal, namedMembers } from '@penstock/validation';
import type { Catalog } from '../../shared/catalog/catalog';
import { scenarioOf, type CompiledCode } from '../../shared/catalog/compile';
import type { Draft } from '../admission/admission';
import { targetOf } from '../admission/targets';
import type { EffectSpec, RunIdentity } from '../store/run';

/** What is to be run for a caller. */
export type ChildSpec = Pick<Draft, 'pipeline' | 'code' | 'input'>;

export interface AgentOrder {
  handler: 'turn' | 'tool';
  options: Json;
  /** As the caller began, if it knows. */
  definitionHash?: string;
  /** Set if an agent hands the turn on. It is then for the caller of that agent. */
  onBehalfOf?: AgentCaller | undefined;
}

const toolRule = closedObject({
  name: fields.line(200).min(1),
  args: namedMembers(literal),
  scenarioId: fields.line(100).optional(),
  role: fields.line(100).optional(),
});

/** The pipeline of an organization's turns. While penstock.yaml has a fault, they wait for the fix. */
export async function agentsOf(catalog: Catalog, organizationId: string): Promise<CompiledCode> {
  const pipeline = await catalog.pipelineNamed({ organizationId }, AGENT_PIPELINE);
  if (!pipeline?.code) {
    throw failedPrecondition(
      'Agents run in a worker. Start one on a features folder with a penstock.yaml.',
    );
  }
  if (!pipeline.enabled) throw failedPrecondition(`The pipeline "${AGENT_PIPELINE}" is disabled.`);
  return pipeline;
}

/** Whose grants apply is decided here, and not by what a graph's author writes. */
export async function agentChildSpec(
  catalog: Catalog,
  { id: runId, organizationId, pipelineId, spec }: RunIdentity,
  { handler, options, definitionHash, onBehalfOf }: AgentOrder,
): Promise<ChildSpec> {
  const pipeline = await agentsOf(catalog, organizationId);
  const calling = await catalog.pipelineNamed({ organizationId }, pipelineId);
  const own = calling && scenarioOf(calling)?.code;
  const caller = {
    runId,
    scenario: own?.scenario ?? null,
    definitionHash: definitionHash ?? own?.definitionHash ?? '',
    ...(spec.pipelineKey === AGENT_PIPELINE && onBehalfOf),
  } satisfies AgentCaller;
  const childSpec = (key: string, input: Json): ChildSpec => ({
    pipeline,
    code: { kind: 'object', handler, key },
    input,
  });

  if (handler === 'tool') {
    const { scenarioId: scenario = caller.scenario, ...call } = checked(toolRule, options);
    return childSpec(runId, { ...call, caller: { ...caller, scenario } });
  }
  // Restate gives one key one turn at a time. An agent with no name shares its key with none.
  const {
    agent: { name, ephemeral, repo } = {},
    reach,
    entity,
    outputSchema,
  } = checked(turnOptionsSchema, options);
  const key = name && !ephemeral ? name : `${runId}/${name ?? randomUUID()}`;
  return childSpec(key, {
    ...(isJsonObject(options) && options),
    ...(reach && { reach: plainRefs(reach) }),
    ...(entity && { entity }),
    ...(repo && { branch: branchOf(caller, spec.effects, repo) }),
    ...(repo && outputSchema && spec.code && { holdsChange: true }),
    caller,
  });
}

/** A repository's commands run on the worker's computer, so only the worker's own files may ask for one. */
function branchOf(
  { scenario }: AgentCaller,
  { lineage, context }: EffectSpec,
  repo: string,
): string {
  if (!scenario) {
    throw failedPrecondition("Only a scenario's code or plan can give an agent a repo.");
  }
  return `penstock/${scenario.replace(/[^\w-]+/g, '-')}-${derivedId(lineage, `${context.byValue} ${repo}`).slice(-12)}`;
}

export async function workflowChildSpec(
  catalog: Catalog,
  organizationId: string,
  name: string,
  input: Json,
): Promise<ChildSpec> {
  const pipeline = await catalog.runnable({ organizationId }, name);
  if (pipeline.code) {
    throw failedPrecondition(
      pipeline.code.isDescribed
        ? `The scenario "${name}" has no plan. Draft one with: penstock scenario plan ${name}`
        : `"${name}" is code. Call it with one of Restate's clients.`,
    );
  }
  return { pipeline, code: targetOf(pipeline, {}, input, ''), input };
}

export async function proposerChildSpec(
  catalog: Catalog,
  { organizationId, spec }: RunIdentity,
  name: string,
  input: Json,
): Promise<ChildSpec> {
  if (spec.pipelineKey !== CYCLE_PIPELINE) {
    throw failedPrecondition('Only a cycle has a proposer.');
  }
  const pipeline = await proposerNamed(catalog, organizationId, name);
  return { pipeline, code: targetOf(pipeline, {}, input, ''), input };
}

/** A graph cannot run dry, so a proposer is code. */
export async function proposerNamed(
  catalog: Catalog,
  organizationId: string,
  name: string,
): Promise<CompiledCode> {
  const pipeline = await catalog.runnable({ organizationId }, name);
  if (!pipeline.code || pipeline.code.kind !== 'service' || pipeline.key === CYCLE_PIPELINE) {
    throw failedPrecondition(`The proposer "${name}" must be a restate.service.`);
  }
  return pipeline;
}
