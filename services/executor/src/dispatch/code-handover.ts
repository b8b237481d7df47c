import { parsePlain } from '@penstock/json';
import { RUN_HEADER, type CodeRunIdentity } from '@penstock/restate';
import type { CompiledCode, CompiledPipeline } from '../catalog/compile';
import { isWorkflowRun, type CodeTarget, type Run } from '../ledger/run';
import type { Invocation } from '../restate/client';

/** JSON as code gets it: an integer that a double cannot hold is a string of its digits. */
export function plainText(json: string): string {
  return /\d{16}/.test(json) ? JSON.stringify(parsePlain(json)) : json;
}

export function identityOf({ id, facts }: Run, { code }: CompiledCode): CodeRunIdentity {
  const { traceparent = '' } = facts.trace;
  return { id, definitionHash: code.definitionHash, traceparent, loopLaunched: false };
}

/** Whether a run that was accepted some builds ago still has somewhere to start. */
export function canStart(pipeline: CompiledPipeline, { kind, handler }: CodeTarget): boolean {
  const { code } = pipeline;
  return (
    code?.kind === kind && code.handlers.some((each) => each.name === handler && !each.private)
  );
}

export function invocationOf(
  run: Run,
  target: CodeTarget,
  pipeline: CompiledCode,
  input: string,
): Invocation {
  return {
    service: pipeline.key,
    key: target.key,
    handler: target.handler,
    // Restate takes none for a workflow, whose id does the same.
    idempotencyKey: isWorkflowRun(target) ? undefined : run.id,
    headers: { [RUN_HEADER]: JSON.stringify(identityOf(run, pipeline)) },
    body: plainText(input),
  };
}
