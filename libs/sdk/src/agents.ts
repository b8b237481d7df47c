import { RestatePromise, TerminalError, type Context } from '@restatedev/restate-sdk';
import { z } from 'zod';
import type {
  AgentErrorCategory,
  AgentOptions,
  AgentResult,
  FallbackOptions,
  FallbackResult,
  PullRequest,
  SafeAgentResult,
} from './agent-types';
import {
  asStep,
  BAD_CONFIGURATION,
  categoryOf,
  failure,
  isFailure,
  withinStep,
  type ChildSpec,
} from './delegation';
import { hostOf, type Answer, type Platform } from './host';
import { safeParse } from './long-integers';
import { defOf, issuesOf, jsonOf } from './values';

const INVALID_OUTPUT = 'agent_invalid_output';

const turnRule = z.object({
  result: z.string(),
  structuredOutput: z.unknown().optional(),
  outputError: z.string().optional(),
  usage: z.object({ inputTokens: z.number(), outputTokens: z.number() }),
  costUsd: z.number(),
  prUrl: z.string().optional(),
  pullRequest: z.custom<PullRequest>().optional(),
});

/** JSON Schema has no flags, so such a pattern is left for Zod to check. */
const withoutFlagged: NonNullable<z.core.ToJSONSchemaParams['override']> = (part) => {
  const patterns = defOf(part.zodSchema).checks?.map((each) => Reflect.get(defOf(each), 'pattern'));
  const flagged = patterns?.find((pattern) => /[ims]/.test(pattern?.flags ?? ''));
  if (!flagged) return;
  const { description = '' } = part.jsonSchema;
  const changes = { pattern: undefined, allOf: undefined };
  Object.assign(part.jsonSchema, changes, {
    description: `${description} Must match ${flagged}.`.trim(),
  });
};

function orderOf<Schema extends z.ZodObject>(runId: string, options: AgentOptions<Schema>) {
  const { agent: { createdBy = runId, ...agent } = {}, outputSchema, ...rest } = { ...options };
  if (createdBy !== runId && createdBy !== `run:${runId}`) {
    throw failure(BAD_CONFIGURATION, `An agent's creator is its run, and cannot be "${createdBy}"`);
  }
  if (outputSchema !== undefined && !(outputSchema instanceof z.ZodObject)) {
    throw failure(BAD_CONFIGURATION, 'outputSchema must be a Zod object');
  }
  const converting = { io: 'input', unrepresentable: 'any', override: withoutFlagged } as const;
  const schema = outputSchema && z.toJSONSchema(outputSchema, converting);
  const inputJson = jsonOf({ ...rest, agent, outputSchema: schema }, "The turn's options");
  return { kind: 'turn', inputJson } as const;
}

function outcomeOf<Schema extends z.ZodObject>(
  { status, output, errorClass, reason, runId }: Answer,
  schema: Schema | undefined,
): SafeAgentResult<z.output<Schema>> {
  if (errorClass === BAD_CONFIGURATION) throw failure(errorClass, reason);
  if (status === 'FAILED') {
    return { status: 'failed', errorCategory: categoryFor(errorClass), error: reason, runId };
  }
  if (status !== 'SUCCEEDED') {
    const error = `The turn was ${status.toLowerCase()}`;
    return { status: 'failed', errorCategory: 'agent_interrupted', error, runId };
  }

  const { structuredOutput, outputError, ...rest } = turnRule.parse(output);
  const turn = { status: 'completed', ...rest, runId } as const;
  if (outputError !== undefined) return { ...turn, outputError };
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- without a schema, it is never
  if (!schema) return turn as AgentResult;
  const parsed = parsedBy(schema, structuredOutput);
  return parsed.success
    ? { ...turn, structuredOutput: parsed.data }
    : { ...turn, outputError: `The output does not fit. ${issuesOf(parsed.error)}` };
}

/** Restate would replay for ever a refinement that throws. */
function parsedBy<Schema extends z.ZodObject>(schema: Schema, value: unknown) {
  try {
    return safeParse(schema, value);
  } catch (error) {
    throw failure(BAD_CONFIGURATION, `outputSchema could not judge the output: ${String(error)}`);
  }
}

function categoryFor(errorClass: string | null): AgentErrorCategory {
  const isCategory = (text: string): text is AgentErrorCategory =>
    /^(?:agent|provider)_/.test(text);
  return errorClass && isCategory(errorClass) ? errorClass : 'agent_failed';
}

function requireFitting<Output>(outcome: SafeAgentResult<Output>): AgentResult<Output> {
  if (outcome.status === 'failed') throw failure(outcome.errorCategory, outcome.error);
  if (outcome.outputError !== undefined) throw failure(INVALID_OUTPUT, outcome.outputError);
  return outcome;
}

/** What a turn has changed in its repository and has left for its caller to push, as JSON. */
function heldChangeIn({ output }: Answer): string | undefined {
  return JSON.stringify(Reflect.get(Object(output), 'heldChange'));
}

function withPullRequest<Result>(result: Result, pullRequest: PullRequest): Result {
  return { ...result, prUrl: pullRequest.url, pullRequest };
}

/** @internal */
export function turnChildSpec<Schema extends z.ZodObject>(
  runId: string,
  options: AgentOptions<Schema>,
): ChildSpec<AgentResult<z.output<Schema>>> {
  return {
    order: () => orderOf(runId, options),
    read: (answer) => requireFitting(outcomeOf(answer, options.outputSchema)),
  };
}

/** @internal */
export async function turnWithinStep<Schema extends z.ZodObject>(
  platform: Platform,
  runId: string,
  options: AgentOptions<Schema>,
): Promise<AgentResult<z.output<Schema>>> {
  const { order, read } = turnChildSpec(runId, options);
  const { result, change } = await withinStep(platform, {
    order,
    read: (answer) => ({ result: read(answer), change: heldChangeIn(answer) }),
  });
  return change ? withPullRequest(result, await platform.pushChange(change)) : result;
}

/** A change that the turn has held back is pushed in a second step, once the output is known to fit. */
function turnAsSteps<Schema extends z.ZodObject, Result extends SafeAgentResult<z.output<Schema>>>(
  ctx: Context,
  helper: string,
  options: AgentOptions<Schema>,
  accept: (outcome: SafeAgentResult<z.output<Schema>>) => Result,
): RestatePromise<Result> {
  const host = hostOf(ctx, helper);
  let heldChange: string | undefined;
  const judged = asStep(ctx, helper, {
    order: () => orderOf(host.runId, options),
    read(answer) {
      heldChange = heldChangeIn(answer);
      return accept(outcomeOf(answer, options.outputSchema));
    },
  });
  // A longer chain of promises could lose a race that it has won in a waiting run's journal.
  if (!options?.agent?.repo) return judged;
  return host.flatMap(judged, (result) => {
    const change = heldChange;
    if (!change || 'outputError' in result) return RestatePromise.resolve(result);
    const { runId } = result;
    const pushing = host.step('pushChange', (platform) => platform.pushChange(change), runId);
    return pushing.map((pullRequest, error) => {
      if (pullRequest) return withPullRequest(result, pullRequest);
      if (!isFailure(error) || categoryOf(error) === BAD_CONFIGURATION) throw error;
      return accept({ status: 'failed', errorCategory: 'agent_repo', error: error.message, runId });
    });
  });
}

/**
 * Has an agent take a turn, as a run of its own below this one. It throws a `TerminalError` if the
 * turn fails or is interrupted, or if no output fits.
 */
export function runAgent<Schema extends z.ZodObject = never>(
  ctx: Context,
  options: AgentOptions<Schema>,
): RestatePromise<AgentResult<z.output<Schema>>> {
  return turnAsSteps(ctx, 'runAgent', options, requireFitting);
}

/** As `runAgent`, but those outcomes are its result. Bad configuration still throws. */
export function safeRunAgent<Schema extends z.ZodObject = never>(
  ctx: Context,
  options: AgentOptions<Schema>,
): RestatePromise<SafeAgentResult<z.output<Schema>>> {
  return turnAsSteps(ctx, 'safeRunAgent', options, (outcome) => outcome);
}

/**
 * Tries each model of a chain until one gives what `extract` accepts, and throws a `TerminalError`
 * if none does. Await it on its own.
 */
export async function runAgentWithFallback<Value, Schema extends z.ZodObject = never>(
  ctx: Context,
  { chain, extract, ...options }: FallbackOptions<Schema, Value>,
): Promise<FallbackResult<z.output<Schema>, Value>> {
  if (!chain?.length || typeof extract !== 'function') {
    throw new TerminalError(
      'runAgentWithFallback needs a chain of one model or more, and an extract',
    );
  }
  const failures: FallbackResult<never, never>['failures'] = [];
  for (const link of chain) {
    const agent = { ...options.agent, ...(typeof link === 'string' ? { modelRef: link } : link) };
    const { modelRef } = agent;
    const turn = await safeRunAgent(ctx, { ...options, agent });
    if (turn.status === 'failed') {
      failures.push({ modelRef, errorCategory: turn.errorCategory, error: turn.error });
    } else if (turn.outputError !== undefined) {
      failures.push({ modelRef, errorCategory: INVALID_OUTPUT, error: turn.outputError });
    } else {
      const value = extract(turn.structuredOutput, turn);
      if (value !== null) return { ...turn, value, modelRef, failures };
      failures.push({ modelRef, errorCategory: INVALID_OUTPUT, error: 'extract gave null' });
    }
  }
  const causes = failures.map((each) => `${each.modelRef} (${each.errorCategory}): ${each.error}`);
  const category = failures.at(-1)?.errorCategory ?? INVALID_OUTPUT;
  throw failure(category, `No model of the chain gave an answer. ${causes.join('; ')}`);
}
