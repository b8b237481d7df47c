import { Code } from '@connectrpc/connect';
import { ApiError, MAIN_HANDLER } from '@penstock/api';
import { StepError, type Action } from '@penstock/graph';
import { isJsonObject, type JsonObject } from '@penstock/json';
import type { Admission, Draft } from '../../runs/admission/admission';
import { targetOf } from '../../runs/admission/targets';
import type { Answers } from '../../runs/children/answers';
import { agentChildSpec, type ChildSpec } from '../../runs/children/child-specs';
import { inheritanceOf } from '../../runs/children/inheritance';
import { cancelDelegated } from '../../runs/children/release';
import type { ChildAnswer } from '../../runs/store/answer';
import { runsCausedBy } from '../../runs/store/rows';
import type { EffectSpec, RunIdentity } from '../../runs/store/run';
import type { RunStore } from '../../runs/store/run-store';
import { isRefusal, type Catalog } from '../../shared/catalog/catalog';
import type { Handover } from './handover';

export type ChildAction = Extract<Action, { kind: 'call-pipeline' | 'agent' }>;

interface ChildrenDependencies {
  catalog: Catalog;
  runStore: RunStore;
  admission: Admission;
  answers: Answers;
}

interface ChildCall extends Pick<EffectSpec, 'context' | 'volatile'> {
  action: ChildAction;
  /** The child's end resolves this. */
  awakeableId: string;
}

/** Queues a child, unless this call has already done so, and gives its id. */
export async function startChild(
  deps: ChildrenDependencies,
  parent: Handover,
  call: ChildCall,
): Promise<string> {
  const draft = await draftOf(deps.catalog, parent, call);
  const [child] = await deps.runStore.write(async (transaction) => {
    // With its parent locked, a child cannot slip past the end that would cancel it.
    const [live] = await transaction.lockLive([parent.id]);
    if (!live) throw new StepError('child', 'The run has ended');
    const earlier = await runsCausedBy(transaction.sql, parent.organizationId, draft.cause);
    // A parent that calls again may come from a backup, without the answer that it was sent.
    await deps.answers.add(transaction, earlier);
    return earlier.length > 0 ? earlier : deps.admission.admit(transaction, [draft]);
  });
  if (!child) throw new TypeError('A child was neither found nor started');
  // One that a chain's limit refused has ended without telling its parent.
  if (child.status === 'FAILED' && !child.startedAt) {
    throw new StepError('chain_limit', child.outcome?.reasons[0] ?? '');
  }
  return child.id;
}

export function cancelChild({ runStore }: ChildrenDependencies, runId: string): Promise<void> {
  return runStore.write((transaction) => cancelDelegated(transaction, [{ runId }]));
}

async function draftOf(catalog: Catalog, parent: Handover, call: ChildCall) {
  const { action, awakeableId, context, volatile } = call;
  const inherited = inheritanceOf(parent);
  return {
    ...inherited,
    ...(await childSpecOf(catalog, parent, action)),
    redactor: parent.redactor,
    cause: `child/${parent.id}/${context.byValue}`,
    parent: { ...inherited.parent, awakeableId },
    effects: { ...parent.spec.effects, context, volatile },
  } satisfies Draft;
}

async function childSpecOf(
  catalog: Catalog,
  parent: RunIdentity,
  action: ChildAction,
): Promise<ChildSpec & Pick<Draft, 'aim'>> {
  try {
    if (action.kind === 'agent') {
      return await agentChildSpec(catalog, parent, { handler: 'turn', options: action.options });
    }
    const { pipeline: name, handler, input } = action;
    const pipeline = await catalog.runnable({ organizationId: parent.organizationId }, name);
    if (!pipeline.code && handler !== MAIN_HANDLER) {
      throw new StepError('missing_value', `The graph "${name}" has no handler "${handler}"`);
    }
    targetOf(pipeline, { handler }, input, 'any');
    return { pipeline, aim: { handler }, input };
  } catch (error) {
    const isInvalid = error instanceof ApiError && error.code === Code.InvalidArgument;
    if (!isInvalid && !isRefusal(error)) throw error;
    const errorClass = isInvalid ? 'invalid_value' : 'missing_value';
    throw new StepError(errorClass, error.message.replace(/\.$/, ''));
  }
}

/** The output of the step that has waited for a child. If it has none, this throws. */
export function resultOf(
  action: ChildAction,
  started: JsonObject,
  answer: ChildAnswer,
): JsonObject {
  const { status, output, errorClass, reason, violations } = answer;
  const who = action.kind === 'agent' ? "The agent's turn" : `The child "${action.pipeline}"`;
  if (status !== 'SUCCEEDED') {
    const verb = status === 'FAILED' ? `failed: ${reason}` : `was ${status.toLowerCase()}`;
    const cause = status === 'FAILED' && errorClass ? errorClass : 'child';
    // A child's rejection is its parent's, in the words of the rules.
    const errors =
      cause === 'rejected' ? violations?.filter(({ severity }) => severity === 'error') : [];
    const reasons = errors?.length ? errors.map(({ message }) => message) : undefined;
    throw new StepError(cause, `${who} ${verb}`, {
      output: { ...started, ...(violations && { violations }) },
      violations,
      reasons,
    });
  }
  if (action.kind !== 'agent') return { ...started, output, ...(violations && { violations }) };
  const { outputError, ...turn } = isJsonObject(output) ? output : {};
  if (typeof outputError !== 'string') return { ...started, ...turn };
  throw new StepError('agent_invalid_output', outputError, { output: { ...started, ...turn } });
}
