import { setTimeout as sleep } from 'node:timers/promises';
import { answerSignal, invocationBytes, outcomeSignal, stepSignal } from '@penstock/restate';
import type { Database } from '@penstock/service-kit';
import type { People } from '../../features/people/people';
import type { Answers } from '../../runs/children/answers';
import { delegationAt } from '../../runs/children/delegations';
import type { Wishes } from '../../runs/control/requested-actions';
import { selectRuns } from '../../runs/store/rows';
import { isKill } from '../../runs/store/run';
import type { Ledger } from '../../runs/store/run-store';
import type { RestateClient } from '../../shared/restate/client';
import { sendSignal } from '../../shared/restate/relay';
import { invocationRows } from '../../shared/restate/tables';
import { findingOf, type Fault, type Problem } from '../reconciler/findings';
import type { LiveRun } from '../reconciler/live-runs';

const RUNS_AT_ONCE = 20;
/** What has only just been sent arrives within this time. */
const DELIVERY_MS = 2000;
const CANCELLATION_INDEX = 1;

export interface WaitParts {
  database: Database;
  ledger: Ledger;
  restate: RestateClient;
  people: People;
  answers: Answers;
  wishes: Wishes;
}

/** A name, or an awakeable's number. */
type Signal = string | number;

type Remedy = { problem: Problem; mend: Fault['mend'] } | undefined;

/**
 * The suspended runs that wait for something which nobody is going to send: it was sent once, to a
 * Restate that was newer than this one, or Postgres has never heard of it.
 */
export async function vainWaits(parts: WaitParts, runs: LiveRun[]): Promise<Fault[]> {
  const awaited = await signalsAwaitedBy(parts.restate, runs);
  const suspects: (Fault & { run: LiveRun; signal: Signal })[] = [];
  const examine = async (run: LiveRun) => {
    for (const signal of awaited.get(run) ?? []) {
      const remedy = await remedyFor(parts, run, signal);
      if (!remedy) continue;
      const finding = findingOf(run, remedy.problem, 'suspended');
      suspects.push({ finding, mend: remedy.mend, run, signal });
    }
  };
  for (let start = 0; start < runs.length; start += RUNS_AT_ONCE) {
    await Promise.all(runs.slice(start, start + RUNS_AT_ONCE).map(examine));
  }
  if (suspects.length === 0) return [];

  await sleep(DELIVERY_MS);
  const still = await signalsAwaitedBy(
    parts.restate,
    suspects.map(({ run }) => run),
  );
  return suspects.filter(({ run, signal }) => still.get(run)?.has(signal));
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
async function remedyFor(parts: WaitParts, run: LiveRun, signal: Signal): Promise<Remedy> {
  if (typeof signal === 'number') return run.isCode ? undefined : forChild(parts, run, signal);
  const [step = ''] = /[\d.]+$/.exec(signal) ?? [];
  if (signal === outcomeSignal(run.id, step)) return forRequest(parts, run, step);
  if (signal === answerSignal(run.id, step)) return forDelegated(parts, run, step);
  return signal === stepSignal(Number(step)) ? forWatch(parts, run, Number(step)) : undefined;
}

async function forRequest(parts: WaitParts, run: LiveRun, step: string): Promise<Remedy> {
  const { people } = parts;
  const request = await people.requestOf(run, step);
  if (!request) return { problem: 'lost_request', mend: () => lose(parts, run, 'request') };
  if (!request.closedAt) return undefined;
  return { problem: 'missed_answer', mend: () => people.repeatOutcome(run, step, request) };
}

async function forChild(parts: WaitParts, run: LiveRun, index: number): Promise<Remedy> {
  const { database, ledger, answers } = parts;
  const childAmong = async (those: string) => {
    const its = `parent_id = $1 and cause is not null and ${those} and strpos(facts, $2) > 0`;
    const values = [run.id, `"${awakeableId(run.invocationId, index)}"`];
    return (await database.use((sql) => selectRuns(sql, its, values))).at(0);
  };
  // In this order, a child that ends meanwhile is found.
  if (await childAmong('stage is not null')) return undefined;
  const ended = await childAmong('stage is null');
  if (!ended) return { problem: 'lost_child', mend: () => lose(parts, run, 'child') };
  const mend = () => ledger.write((change) => answers.add(change, [ended]));
  return { problem: 'missed_child', mend };
}

async function forDelegated(parts: WaitParts, run: LiveRun, step: string): Promise<Remedy> {
  const { database, ledger, answers } = parts;
  const [child] = await database.use(async (sql) =>
    selectRuns(sql, 'id = $1', [(await delegationAt(sql, run.id, step))?.runId]),
  );
  if (!child) return { problem: 'lost_child', mend: () => lose(parts, run, 'child') };
  if (child.stage !== null) return undefined;
  const mend = () => ledger.write((change) => answers.add(change, [child]));
  return { problem: 'missed_child', mend };
}

async function forWatch(parts: WaitParts, run: LiveRun, step: number): Promise<Remedy> {
  const { database, restate, people } = parts;
  const watches = await database.query('select from watches where run_id = $1 and step = $2', [
    run.id,
    step,
  ]);
  if (watches.length > 0) return undefined;
  const signal = { invocationId: run.invocationId, name: stepSignal(step) };
  const { found } = await people.hitl(undefined, (desk, options) =>
    desk.findWatch({ invocationId: run.invocationId, signal: signal.name }, options),
  );
  if (found) return undefined;
  return { problem: 'missed_event', mend: () => sendSignal(restate, signal) };
}

function lose({ ledger, wishes }: WaitParts, { id }: LiveRun, what: string): Promise<void> {
  return ledger.write(async (change) => {
    const [run] = await change.lockLive([id]);
    if (!run || isKill(run.wish)) return;
    const reason = `The run waits for a ${what} that Postgres does not have`;
    // One that was cancelled must not become a dead letter.
    const isFailure = run.wish !== 'cancel';
    change.note(run, { fate: { errorClass: 'lost', reason, isFailure } });
    wishes.make(change, run, isFailure ? 'kill' : 'drop');
  });
}

function awakeableId(invocationId: string, index: number): string {
  const number = Buffer.alloc(4);
  number.writeUInt32BE(index);
  return `sign_1${Buffer.concat([invocationBytes(invocationId), number]).toString('base64url')}`;
}
