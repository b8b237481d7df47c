import { Code } from '@connectrpc/connect';
import { ApiError, unavailable, versionRunBy, type RequestOutcome } from '@penstock/api';
import { StepError } from '@penstock/graph';
import type { JsonObject } from '@penstock/json';
import { outcomeSignal } from '@penstock/restate';
import type { EffectContext } from '../../runs/store/run';
import type { Attempts } from './attempts';
import type { DurableRun } from './durable-run';

const REFUSALS = new Set([Code.InvalidArgument, Code.FailedPrecondition, Code.NotFound]);

interface Approval {
  attempts: Attempts;
  /** The step's place in its run. */
  place: number[];
  names: EffectContext;
  options: JsonObject;
}

/**
 * Opens a request and waits for it. A dead letter's replay reuses an earlier answer.
 */
export async function awaitApproval(run: DurableRun, approval: Approval): Promise<JsonObject> {
  const { deps, handover, memory } = run;
  const waits = run.journal.waits();
  const { attempts, names, options } = approval;
  const step = approval.place.join('.');
  const question = {
    run: handover,
    invocationId: waits.invocationId,
    step,
    options,
    isDetached: false,
    redactor: handover.redactor,
  };
  const opened = await attempts.untilSettled<JsonObject>(
    names,
    async (trace) => {
      const { anchor, value } = await memory.recall<JsonObject>(names);
      if (value) return { value, memo: { anchor }, recalled: true };
      const pipeline = await deps.catalog.versionOf(
        handover,
        handover.pipelineId,
        versionRunBy(handover.spec),
      );
      const defaultExpiryHours = pipeline?.scenario?.code.approvalExpiresInHours;
      const { id: hitlId } = await deps.people
        .ask({ ...question, kind: 'approval', defaultExpiryHours, trace })
        .catch(async (error: unknown) => {
          await waits.announce(undefined, step);
          return asStepError(error);
        });
      await waits.announce(null);
      return { value: { hitlId } };
    },
    { thenWaits: true },
  );
  if ('votes' in opened) return opened;

  const outcome = await waits.signal<RequestOutcome>(outcomeSignal(handover.id, step));
  await attempts.suspend(null, step);
  const { hitlId, actionId, note, data, votes, reason = '' } = outcome;
  if (actionId === undefined) {
    if (reason.startsWith('expired:')) return { hitlId, actionId: null, votes, reason };
    throw new StepError('request_cancelled', `The request was ${reason}`, { output: opened });
  }
  const value = { hitlId, actionId, note: note ?? null, data: data ?? null, votes };
  memory.note(names, { anchor: names.byValue, value });
  return value;
}

/** What hitl or the notifier refuses fails the step. An outage is waited out. */
export function asStepError(error: unknown): never {
  if (!(error instanceof ApiError)) throw error;
  if (!REFUSALS.has(error.code)) throw unavailable('A service did not take a step.', error);
  throw new StepError('invalid_value', error.message.replace(/\.$/, ''));
}
