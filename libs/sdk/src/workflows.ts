import { TerminalError, type Context, type RestatePromise } from '@restatedev/restate-sdk';
import { z } from 'zod';
import { asStep } from './delegation';
import { objectJson } from './events';
import type { Answer, Order } from './host';
import { fitting } from './values';

export interface WorkflowOptions {
  /** A key that the scenario has seen, from any caller, joins that run. The input is then unused. */
  idempotencyKey?: string | undefined;
}

export interface WorkflowResult<Deliverable = Record<string, unknown>> {
  status: 'completed';
  runId: string;
  /** The scenario's id, or the graph's key. */
  slug: string;
  /** The text that the graph has left at `summary`, or else a line that says it has completed. */
  resultSummary: string;
  /** The data as the graph left it. */
  deliverable: Deliverable;
  /** Set if one of its agents has changed a repository. Of several pull requests, it is the latest. */
  prUrl?: string;
}

export type SafeWorkflowResult<Deliverable = Record<string, unknown>> =
  | WorkflowResult<Deliverable>
  | { status: 'failed'; runId: string; error: string }
  | { status: 'cancelled'; runId: string };

const callRule = z.strictObject({
  scenarioId: z.string().min(1),
  idempotencyKey: z.string().min(1).optional(),
});

function orderOf(ctx: Context, scenarioId: string, input: object, options: WorkflowOptions): Order {
  if (ctx.loopLaunched) throw new TerminalError('A dry run cannot run a workflow');
  const { idempotencyKey } = fitting(callRule, { ...options, scenarioId }, 'The call');
  const inputJson = objectJson(input, "A workflow's input");
  return { kind: 'workflow', pipeline: scenarioId, inputJson, idempotencyKey };
}

function outcomeOf<Deliverable>(answer: Answer): SafeWorkflowResult<Deliverable> {
  const { status, runId, pipeline: slug, output, reason, prUrl } = answer;
  if (status === 'CANCELLED') return { status: 'cancelled', runId };
  if (status !== 'SUCCEEDED') return { status: 'failed', runId, error: reason };
  const summary: unknown = Reflect.get(Object(output), 'summary');
  const resultSummary = typeof summary === 'string' ? summary : `${slug} has completed`;
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the caller names the type
  const deliverable = output as Deliverable;
  return { status: 'completed', runId, slug, resultSummary, deliverable, ...(prUrl && { prUrl }) };
}

/**
 * Runs a scenario's plan, or any graph, and waits for its end. One that fails or is cancelled is a
 * `TerminalError`. Cancelling the caller cancels it, and killing the caller leaves it going.
 */
export function runWorkflow<Deliverable = Record<string, unknown>>(
  ctx: Context,
  scenarioId: string,
  input: object = {},
  options: WorkflowOptions = {},
): RestatePromise<WorkflowResult<Deliverable>> {
  return asStep(ctx, 'runWorkflow', {
    order: () => orderOf(ctx, scenarioId, input, options),
    read(answer) {
      const outcome = outcomeOf<Deliverable>(answer);
      if (outcome.status === 'completed') return outcome;
      const verb = outcome.status === 'failed' ? `failed: ${outcome.error}` : 'was cancelled';
      throw new TerminalError(`The run ${outcome.runId} of "${answer.pipeline}" ${verb}`);
    },
  });
}

/** As `runWorkflow`, but a run that fails or is cancelled is its result. */
export function safeRunWorkflow<Deliverable = Record<string, unknown>>(
  ctx: Context,
  scenarioId: string,
  input: object = {},
  options: WorkflowOptions = {},
): RestatePromise<SafeWorkflowResult<Deliverable>> {
  return asStep(ctx, 'safeRunWorkflow', {
    order: () => orderOf(ctx, scenarioId, input, options),
    read: outcomeOf<Deliverable>,
  });
}
