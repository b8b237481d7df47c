import { setTimeout as sleep } from 'node:timers/promises';
import type { Request } from '@penstock/api';
import { answerSignal, invocationBytes, outcomeSignal, stepSignal } from '@penstock/restate';
import type { RestateClient } from '@penstock/restate/client';
import { invocationRows } from '@penstock/restate/tables';
import type { Database } from '@penstock/service-kit';
import type { Answers } from '../../runs/children/answers';
import { delegationAt } from '../../runs/children/delegations';
import type { RequestedActions } from '../../runs/control/requested-actions';
import { inBatches } from '../../runs/store/batches';
import { selectRuns } from '../../runs/store/rows';
import { isKill, type Run } from '../../runs/store/run';
import type { RunStore } from '../../runs/store/run-store';
import { sendSignal } from '../../shared/restate/relay';
import { findingOf, type Fault, type Problem } from '../reconciler/findings';
import type { LiveRun } from '../reconciler/live-runs';

const RUNS_AT_ONCE = 20;
/** What has only just been sent arrives within this time. */
const DELIVERY_MS = 2000;
/** The number of the signal by which Restate cancels an invocation. */
const CANCELLATION_INDEX = 1;

/** What hitl knows of the requests and widgets that runs wait for. */
export interface RequestLookup {
  requestOf(run: LiveRun, step: string): Promise<Request | undefined>;
  repeatOutcome(run: LiveRun, step: string, request: Request): Promise<void>;
  isWatching(signal: { invocationId: string; name: string }): Promise<boolean>;
}

export interface StuckWaitDependencies {
  database: Database;
  runStore: RunStore;
  restate: RestateClient;
  people: RequestLookup;
  answers: Answers;
  requestedActions: RequestedActions;
}

/** A name, or an awakeable's number. */
type Signal = string | number;

type RepairAction = { problem: Problem; repair: Fault['repair'] } | undefined;

/**
 * The suspended runs that wait for something which nobody is going to send: it was sent once, to a
 * Restate that was newer than this one, or Postgres has never heard of it.
 */
export async function stuckWaits(deps: StuckWaitDependencies, runs: LiveRun[]): Promise<Fault[]> {
  const awaited = await signalsAwaitedBy(deps.restate, runs);
  const candidates: (Fault & { run: LiveRun; signal: Signal })[] = [];
  const examine = async (run: LiveRun) => {
    for (const signal of awaited.get(run) ?? []) {
      const action = await repairActionFor(deps, run, signal);
      if (!action) continue;
      const finding = findingOf(run, action.problem, 'suspended');
      candidates.push({ finding, repair: action.repair, run, signal });
    }
  };
  for (const batch of inBatches(runs, RUNS_AT_ONCE)) await Promise.all(batch.map(examine));
  if (candidates.length === 0) return [];

  await sleep(DELIVERY_MS);
  const still = await signalsAwaitedBy(
    deps.restate,
    candidates.map(({ run }) => run),
  );
  return candidates.filter(({ run, signal }) => still.get(run)?.has(signal));
}

async function signalsAwaitedBy(restate: RestateClient, runs: LiveRun[]) {
  const rows = await invocationRows(
    restate,
    runs.map(({ invocationId }) => invocationId),
  );
  return new Map(runs.map((run) => [run, signalsIn(rows.get(run.invocationId)?.awaiting)]));
}

function signalsIn(futureJson = 'null'): Set<Signal> {
  const signals = new Set<Signal>();
  JSON.parse(futureJson, (name, value: Signal) => {
    if (name.startsWith('Signal') && value !== CANCELLATION_INDEX) signals.add(value);
    return value;
  });
  return signals;
}

/** A code run's awakeables and other signals are its author's, and Penstock keeps none of them. */
async function repairActionFor(
  deps: StuckWaitDependencies,
  run: LiveRun,
  signal: Signal,
): Promise<RepairAction> {
  if (typeof signal === 'number') {
    return run.engine === 'code' ? undefined : forChild(deps, run, signal);
  }
  const [step = ''] = /[\d.]+$/.exec(signal) ?? [];
  if (signal === outcomeSignal(run.id, step)) return forRequest(deps, run, step);
  if (signal === answerSignal(run.id, step)) return forDelegated(deps, run, step);
  return signal === stepSignal(Number(step)) ? forWatch(deps, run, Number(step)) : undefined;
}

async function forRequest(
  deps: StuckWaitDependencies,
  run: LiveRun,
  step: string,
): Promise<RepairAction> {
  const { people } = deps;
  const request = await people.requestOf(run, step);
  if (!request) return { problem: 'lost_request', repair: () => endAsLost(deps, run, 'request') };
  if (!request.closedAt) return undefined;
  return { problem: 'missed_answer', repair: () => people.repeatOutcome(run, step, request) };
}

async function forChild(
  deps: StuckWaitDependencies,
  run: LiveRun,
  index: number,
): Promise<RepairAction> {
  const { database } = deps;
  const childAmong = async (those: string) => {
    const its = `parent_id = $1 and cause is not null and ${those} and strpos(facts, $2) > 0`;
    const values = [run.id, `"${awakeableId(run.invocationId, index)}"`];
    return (await database.use((sql) => selectRuns(sql, its, values))).at(0);
  };
  // In this order, a child that ends meanwhile is found.
  if (await childAmong('stage is not null')) return undefined;
  return forEndedChild(deps, run, await childAmong('stage is null'));
}

async function forDelegated(
  deps: StuckWaitDependencies,
  run: LiveRun,
  step: string,
): Promise<RepairAction> {
  const { database } = deps;
  const [child] = await database.use(async (sql) =>
    selectRuns(sql, 'id = $1', [(await delegationAt(sql, run.id, step))?.runId]),
  );
  if (child && child.stage !== null) return undefined;
  return forEndedChild(deps, run, child);
}

/** Sends a child's answer again or, if Postgres lacks the child, ends the run that waits for it. */
function forEndedChild(
  deps: StuckWaitDependencies,
  run: LiveRun,
  child: Run | undefined,
): RepairAction {
  const { runStore, answers } = deps;
  if (!child) return { problem: 'lost_child', repair: () => endAsLost(deps, run, 'child') };
  const repair = () => runStore.write((transaction) => answers.add(transaction, [child]));
  return { problem: 'missed_child', repair };
}

async function forWatch(
  deps: StuckWaitDependencies,
  run: LiveRun,
  step: number,
): Promise<RepairAction> {
  const { database, restate, people } = deps;
  const watches = await database.query('select from watches where run_id = $1 and step = $2', [
    run.id,
    step,
  ]);
  if (watches.length > 0) return undefined;
  const signal = { invocationId: run.invocationId, name: stepSignal(step) };
  if (await people.isWatching(signal)) return undefined;
  return { problem: 'missed_event', repair: () => sendSignal(restate, signal) };
}

function endAsLost(
  { runStore, requestedActions }: StuckWaitDependencies,
  { id }: LiveRun,
  what: string,
): Promise<void> {
  return runStore.write(async (transaction) => {
    const [run] = await transaction.lockLive([id]);
    if (!run || isKill(run.requestedAction)) return;
    const reason = `The run waits for a ${what} that Postgres does not have`;
    // One that was cancelled must not become a dead letter.
    const isFailure = run.requestedAction !== 'cancel';
    const stopReason = { errorClass: 'lost', reason, isFailure };
    requestedActions.stop(transaction, run, isFailure ? 'kill' : 'drop', stopReason);
  });
}

function awakeableId(invocationId: string, index: number): string {
  const number = Buffer.alloc(4);
  number.writeUInt32BE(index);
  return `sign_1${Buffer.concat([invocationBytes(invocationId), number]).toString('base64url')}`;
}
