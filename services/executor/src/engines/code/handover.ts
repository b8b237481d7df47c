import { AGENT_PIPELINE, serviceNameOf, type Names } from '@penstock/api';
import { RUN_HEADER, type CodeRunIdentity } from '@penstock/restate';
import type { Invocation } from '@penstock/restate/client';
import { idempotencyKeyOf, isWorkflowRun, type CodeTarget, type Run } from '../../runs/store/run';
import type { CompiledCode } from '../../shared/catalog/compile';
import type { Provenance } from '../../shared/restate/provenance';

export function identityOf({ id, spec }: Run, { code }: CompiledCode): CodeRunIdentity {
  const { traceparent = '', tracestate, baggage } = spec.trace;
  const replayKind = spec.effects.isForced ? 'forced' : 'plain';
  return {
    id,
    definitionHash: code.definitionHash,
    traceparent,
    tracestate,
    baggage,
    loopLaunched: spec.isDry ?? false,
    hasExactNumbers: true,
    redactPaths: spec.redactPaths,
    replay: spec.rerunOf && spec.effects.recalls ? replayKind : undefined,
  };
}

/** Whether a run that was accepted some builds ago still has somewhere to start. */
export function canStart({ key, code }: CompiledCode, { kind, handler }: CodeTarget): boolean {
  const found = code.handlers.find(({ name }) => name === handler);
  return code.kind === kind && found !== undefined && isStartableHandler(key, found);
}

/** The agents' handlers are private to users, and Penstock starts them itself. */
export function isStartableHandler(pipeline: string, handler: { private: boolean }): boolean {
  return !handler.private || pipeline === AGENT_PIPELINE;
}

interface Start {
  target: CodeTarget;
  pipeline: CompiledCode;
  names: Names;
  input: string;
}

export function invocationOf(run: Run, start: Start, provenance: Provenance): Invocation {
  const { target, pipeline, names, input } = start;
  const identity = JSON.stringify(identityOf(run, pipeline));
  return {
    service: serviceNameOf(names, pipeline.key),
    key: target.key,
    handler: target.handler,
    // Restate takes none for a workflow, whose id does the same.
    idempotencyKey: isWorkflowRun(target) ? undefined : idempotencyKeyOf(run),
    headers: {
      [RUN_HEADER]: identity,
      ...provenance.headersForWorker(run.organizationId, identity),
    },
    body: input,
  };
}
