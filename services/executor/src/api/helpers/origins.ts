import { failedPrecondition, invalidField, unavailable, type StepOrigin } from '@penstock/api';
import { derivedId, type MemberCall } from '@penstock/service-kit';
import type { RunReader } from '../../runs/store/reader';
import type { Run } from '../../runs/store/run';
import type { Catalog } from '../../shared/catalog/catalog';

/** The step that a call is made from. */
interface Origin {
  run: Run;
  index: number;
  /** Names the step's effect. Unset for a call from within a step of the author's own. */
  key: string | undefined;
}

export function runHasEnded() {
  return failedPrecondition('The run has ended.');
}

/** A worker can call before the dispatcher has stored its run's invocation, and must then try again. */
export function requireInvocationId({ invocationId }: Run): string {
  if (!invocationId) throw unavailable('The run is still being handed over.');
  return invocationId;
}

export function effectKeyOf(
  runId: string,
  origin: Pick<StepOrigin, 'index'> | undefined,
): Origin['key'] {
  return origin?.index === undefined ? undefined : derivedId(runId, `step ${origin.index}`);
}

/** Finds the live code run, of the caller's own organization, that a helper acts for. */
export function origins(reader: RunReader) {
  async function originOf(
    call: MemberCall,
    origin: Pick<StepOrigin, 'runId' | 'index'> | undefined,
  ): Promise<Origin> {
    const run = await reader.get(call.caller.organizationId, origin?.runId ?? '');
    if (!run.spec.code) throw invalidField('origin.runId', 'This is not a code run.');
    if (run.stage === null) throw runHasEnded();
    return { run, index: origin?.index ?? -1, key: effectKeyOf(run.id, origin) };
  }

  async function stepOf(call: MemberCall, given: StepOrigin | undefined) {
    const { key, ...origin } = await originOf(call, given);
    if (!key) throw invalidField('origin.index', 'This is needed.');
    return { ...origin, key };
  }

  return { originOf, stepOf };
}

/** The redactor of a helper's run, if it has one. It knows the redacted values that the call holds. */
export function redactorOfCall(
  catalog: Catalog,
  run: Pick<Run, 'organizationId' | 'spec'>,
  request: { origin?: StepOrigin | undefined },
) {
  return catalog.redactorOf(run, request.origin?.redactedValues);
}
