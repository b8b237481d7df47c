import { writtenNameOf } from '@penstock/api';
import { unknownCallsOf } from '@penstock/restate/tables';
import { findingOf, type Fault } from './findings';
import type { LiveRun } from './live-runs';
import type { RepairDependencies } from './repairs';

const LONGEST_NAME = 200;

/**
 * Finds the code runs that call a service or a handler which does not exist. Restate tries such a run
 * again and again, and never tells its code, so the run is ended from here.
 */
export async function unknownCalls(deps: RepairDependencies, runs: LiveRun[]): Promise<Fault[]> {
  const calls = await unknownCallsOf(
    deps.restate,
    runs.map((run) => run.invocationId),
  );
  const faults: Fault[] = [];
  for (const run of runs) {
    const call = calls.get(run.invocationId);
    const reason = call && (await reasonFor(deps, run, call));
    if (!reason) continue;
    const repair = () => fail(deps, run, reason);
    faults.push({ finding: findingOf(run, 'status', 'invoked'), repair });
  }
  return faults;
}

/** Gives none for a pipeline that Restate is about to hear of, or that may be served again. */
async function reasonFor(
  { catalog }: RepairDependencies,
  { organizationId }: LiveRun,
  { service, handler }: { service: string; handler: string },
): Promise<string | undefined> {
  const asker = { organizationId };
  const name = writtenNameOf(await catalog.codeNames(asker), service).slice(0, LONGEST_NAME);
  const called = await catalog.pipelineServedAs(asker, service);
  if (!called) return `It calls the service "${name}", which does not exist`;
  const mayHaveIt =
    called.standing.state !== 'served' ||
    called.code.handlers.some((each) => each.name === handler);
  if (mayHaveIt) return undefined;
  return `It calls the handler "${handler.slice(0, LONGEST_NAME)}", which the service "${name}" does not have`;
}

function fail({ runStore, requestedActions }: RepairDependencies, seen: LiveRun, reason: string) {
  return runStore.write(async (transaction) => {
    const [run] = await transaction.lockLive([seen.id]);
    if (run?.requestedAction !== null) return;
    const stopReason = { errorClass: 'unknown_service', reason, isFailure: true };
    requestedActions.stop(transaction, run, 'kill', stopReason);
  });
}
