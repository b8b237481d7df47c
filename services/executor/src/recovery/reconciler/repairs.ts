import { RUN_EVENTS } from '@penstock/api';
import { markResumed, type Wishes } from '../../runs/control/requested-actions';
import type { Ending } from '../../runs/ending/ending';
import { HELD, type Cause } from '../../runs/store/metadata';
import type { RunReader } from '../../runs/store/reader';
import type { Run } from '../../runs/store/run';
import type { Ledger } from '../../runs/store/run-store';
import type { Change } from '../../runs/store/transaction';
import type { Catalog } from '../../shared/catalog/catalog';
import type { RestateClient } from '../../shared/restate/client';
import { hasBeenPaused, pauseFailureOf, statusesOf } from '../../shared/restate/tables';
import { findingOf, type Fault } from './findings';
import type { LiveRun } from './live-runs';
import { holdFor } from './pause-reasons';

// What is done about a run of which Restate says something else than the ledger does.

export interface RemedyParts {
  catalog: Catalog;
  ledger: Ledger;
  reader: RunReader;
  restate: RestateClient;
  ending: Ending;
  wishes: Wishes;
}

type Remedy = 'end' | 'drop' | 'pause' | 'resume' | 'rest';

export type Difference = Fault & { run: LiveRun; remedy: Remedy };

export async function differencesOf(parts: RemedyParts, runs: LiveRun[]): Promise<Difference[]> {
  const statuses = await statusesOf(
    parts.restate,
    runs.map((run) => run.invocationId),
  );
  return runs.flatMap((run) => {
    const restateStatus = statuses.get(run.invocationId) ?? 'missing';
    const remedy = remedyFor(run, restateStatus);
    if (!remedy) return [];
    const finding = findingOf(run, 'status', restateStatus);
    return { run, remedy, finding, mend: () => mend(parts, run, remedy) };
  });
}

function remedyFor(
  { stage, status, wish, isWishPending }: LiveRun,
  restateStatus: string,
): Remedy | undefined {
  if (restateStatus === 'completed' || restateStatus === 'missing') return 'end';
  // It waits for its object's key, or could not say that it waits.
  if (stage === 'working' && (restateStatus === 'inboxed' || restateStatus === 'suspended')) {
    return 'rest';
  }
  const isPaused = restateStatus === 'paused';
  // A cancellation does not reach a run that cannot be replayed.
  if (wish === 'cancel' && !isWishPending && isPaused) return 'drop';
  if (wish !== null || isPaused === (status === 'PAUSED')) return undefined;
  return isPaused ? 'pause' : 'resume';
}

async function mend(parts: RemedyParts, seen: LiveRun, remedy: Remedy): Promise<void> {
  const { ending, ledger, wishes, restate } = parts;
  if (remedy === 'end') return ending.collect(seen, 'output');
  const isPaused = remedy === 'pause' || remedy === 'drop';
  const failure =
    seen.isCode && isPaused ? await pauseFailureOf(restate, seen.invocationId) : undefined;
  const hold = failure && holdFor(failure);
  const isFatal = hold?.errorClass === HELD.exhausted && (await asksForKill(parts, seen));
  // A Restate from before the pause has not resumed the run. It has never heard of the pause.
  const isPauseLost = remedy === 'resume' && !(await hasBeenPaused(restate, seen.invocationId));

  await ledger.write(async (change) => {
    const [run] = await change.lockLive([seen.id]);
    // What Restate said may be older than a change of ours.
    if (run?.revision !== seen.revision || run.wish !== seen.wish) return;
    if (remedy === 'rest') return change.amend(run, { stage: 'resting' });
    if (isPauseLost) return wishes.make(change, run, 'pause');
    if (remedy === 'resume') return markResumed(change, run);
    if (isFatal) {
      change.note(run, { fate: { ...hold, isFailure: true } });
      return wishes.make(change, run, 'kill');
    }
    // Code that has been told of its cancellation is held like any other, to compensate later.
    const canGoOn = hold !== undefined && hold.errorClass !== HELD.mismatch;
    if (remedy === 'drop' && !canGoOn) return wishes.make(change, run, 'drop');
    markPaused(change, run, hold);
  });
}

function markPaused(change: Change, run: Run, hold: Cause | undefined): void {
  if (hold) change.note(run, { hold });
  const lastFailure =
    hold?.reason ?? run.lastFailure ?? 'Restate has paused the run. Its log says why';
  change.revise(run, RUN_EVENTS.paused, {
    status: 'PAUSED',
    stage: 'resting',
    wish: null,
    lastFailure,
  });
}

/** Whether its author's retry policy ends it when its attempts run out. */
async function asksForKill({ reader, catalog }: RemedyParts, { id, organizationId }: LiveRun) {
  const { pipelineId, facts } = await reader.get(organizationId, id);
  const pipeline = await catalog.pipelineNamed({ organizationId }, pipelineId);
  const handler = pipeline?.code?.handlers.find(({ name }) => name === facts.code?.handler);
  return handler?.options.retryPolicy?.onMaxAttempts === 'kill';
}
