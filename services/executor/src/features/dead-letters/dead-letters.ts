import { failedPrecondition, notFound, type ReplayPoint } from '@penstock/api';
import type { Database, MemberCall } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import type { Admission, Draft } from '../../runs/admission/admission';
import { rerunOf } from '../../runs/admission/reruns';
import { inheritanceOfPositions } from '../../runs/store/bulk-updates';
import type { RunReader } from '../../runs/store/reader';
import { runsCausedBy } from '../../runs/store/rows';
import type { EffectSpec, Run } from '../../runs/store/run';
import type { RunStore } from '../../runs/store/run-store';
import { inputToRepeat, openInput, storedInputsOf, type RealInput } from '../../runs/store/sealed';
import type { RunTransaction } from '../../runs/store/transaction';
import { askerOf, isRefusal, type Catalog } from '../../shared/catalog/catalog';
import type { CompiledPipeline } from '../../shared/catalog/compile';
import { refusalOf, requireReplayable, type Refusal, type RefusalDependencies } from './refusals';
import { batchesOf } from './store';

interface DeadLettersDependencies extends RefusalDependencies {
  database: Database;
  runStore: RunStore;
  reader: RunReader;
  catalog: Catalog;
  admission: Admission;
}

export interface Replay extends Partial<Refusal> {
  deadLetterId: string;
  runId?: string | undefined;
  startedEarlier?: boolean;
}

/** A dead letter that can be replayed, or else the answer for it. */
type Checked = { id: string; pipeline: CompiledPipeline } | Replay;

interface Replaying {
  old: Run;
  input: RealInput;
  pipeline: CompiledPipeline;
  from: ReplayPoint | undefined;
}

/** Settles dead letters. Many share a transaction, unless their inputs or outcomes are large. */
export class DeadLetters {
  constructor(private readonly deps: DeadLettersDependencies) {}

  /** Starts each one's pipeline in its current version on the same input, or says why it does not. */
  replay(call: MemberCall, ids: string[], from: ReplayPoint | undefined): Promise<Replay[]> {
    return this.inBatches(call, ids, async (batch) => {
      const checked = await Promise.all(batch.map((id) => this.check(call, id, from)));
      return this.deps.runStore.write((transaction) =>
        this.start(transaction, call, checked, from),
      );
    });
  }

  /** The same for any one failed run, whether or not it is an open dead letter. */
  async replayRun(call: MemberCall, id: string, from: ReplayPoint | undefined) {
    const { database, reader, catalog, runStore, admission } = this.deps;
    const found = await reader.getFor(call, id);
    const earlier = await database.use((sql) => replayOf(sql, found));
    if (earlier) return { run: earlier, existing: true };
    await requireReplayable(reader, found, from);
    const pipeline = await catalog.runnable(askerOf(call), found.pipelineId);
    await database.use((sql) => inputToRepeat(sql, catalog, found));
    const refusal = await refusalOf(this.deps, found, { pipeline, from, trace: call.trace });
    if (refusal) throw failedPrecondition(refusal.refusal);

    return runStore.write(async (transaction) => {
      const [old] = await transaction.lock([found.id]);
      if (!old) throw notFound('durable run', id);
      const first = await replayOf(transaction.sql, old);
      if (first) return { run: first, existing: true };
      if (old.deadLetter !== found.deadLetter) {
        throw failedPrecondition('Someone has just settled the run.');
      }
      const input = await inputToRepeat(transaction.sql, catalog, old);
      const draft = this.draftOf(transaction, call, { old, input, pipeline, from });
      const [run] = await admission.admit(transaction, [draft]);
      if (!run) throw new TypeError('A replay was neither found nor started');
      transaction.lastWrites.push(inheritanceOfPositions([run.id], [old.id]));
      return { run, existing: false };
    });
  }

  /** Discards dead letters, and gives the ids of those that were still open. */
  discard(call: MemberCall, ids: string[]): Promise<string[]> {
    return this.inBatches(call, ids, (batch) =>
      this.deps.runStore.write(async (transaction) => {
        const locked = new Map((await transaction.lock(batch)).map((run) => [run.id, run]));
        return batch.filter((id) => {
          const old = locked.get(id);
          if (old?.deadLetter !== 'OPEN') return false;
          transaction.apply(old, { type: 'deadLetterSettled', as: 'DISCARDED' });
          transaction.audit(call, 'dead_letter.discarded', old);
          return true;
        });
      }),
    );
  }

  private async inBatches<T>(
    call: MemberCall,
    ids: string[],
    work: (ids: string[]) => Promise<T[]>,
  ) {
    const results: T[] = [];
    for (const batch of await this.deps.database.use((sql) => batchesOf(sql, ids))) {
      call.signal().throwIfAborted();
      results.push(...(await work(batch)));
    }
    return results;
  }

  private async check(
    call: MemberCall,
    id: string,
    from: ReplayPoint | undefined,
  ): Promise<Checked> {
    const { database, reader, catalog } = this.deps;
    try {
      const found = await reader.get(call.caller.organizationId, id);
      if (found.deadLetter !== 'OPEN') return await database.use((sql) => settled(sql, found));
      const pipeline = await catalog.runnable(askerOf(call), found.pipelineId);
      const refusal = await refusalOf(this.deps, found, { pipeline, from, trace: call.trace });
      return refusal ? { deadLetterId: id, ...refusal } : { id, pipeline };
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return { deadLetterId: id, refusal: error.message };
    }
  }

  private async start(
    transaction: RunTransaction,
    call: MemberCall,
    checked: Checked[],
    from: ReplayPoint | undefined,
  ): Promise<Replay[]> {
    const { sql } = transaction;
    const { admission, catalog } = this.deps;
    const ids = checked.flatMap((each) => ('pipeline' in each ? each.id : []));
    const locked = new Map((await transaction.lock(ids)).map((run) => [run.id, run]));
    const inputs = await storedInputsOf(sql, ids);

    const [replays, drafts]: [Replay[], (Draft & { id: string })[]] = [[], []];
    for (const each of checked) {
      if (!('pipeline' in each)) {
        replays.push(each);
        continue;
      }
      const { id, pipeline } = each;
      const [old, stored] = [locked.get(id), inputs.get(id)];
      if (!old || stored === undefined) {
        replays.push({ deadLetterId: id, refusal: notFound('dead letter', id).message });
      } else if (old.deadLetter === 'OPEN') {
        const input = await openInput(catalog, old, stored);
        const draft = this.draftOf(transaction, call, { old, input, pipeline, from });
        drafts.push(draft);
        replays.push({ deadLetterId: id, runId: draft.id });
      } else replays.push(await settled(sql, old));
    }

    const reruns = await admission.admit(transaction, drafts, { areNew: true });
    if (reruns.includes(undefined)) throw new TypeError('An open dead letter already has a replay');
    const [rerunIds, oldIds] = [
      drafts.map(({ id }) => id),
      drafts.map((each) => each.rerunOf ?? ''),
    ];
    transaction.lastWrites.push(inheritanceOfPositions(rerunIds, oldIds));
    return replays;
  }

  /** Settles a locked run, and gives the draft of its replay. */
  private draftOf(
    transaction: RunTransaction,
    call: MemberCall,
    { old, input, pipeline, from }: Replaying,
  ) {
    const anew = {
      pipeline,
      cause: causeOfReplay(old.id),
      trace: call.trace,
      rerunBy: call.caller.actor,
    };
    // Without the old run's effects, it has new keys and finds no results to reuse.
    const reuse = from !== 'start' && { effects: reusing(old.spec.effects, from) };
    const id = this.deps.admission.newId();
    const isOpen = transaction.apply(old, { type: 'deadLetterSettled', as: 'REPLAYED' });
    const action = isOpen ? 'dead_letter.replayed' : 'run.replayed';
    transaction.audit(call, action, old, { rerunId: id, from: from ?? null });
    return { ...rerunOf(old, input, anew), ...reuse, id, unattended: true };
  }
}

const causeOfReplay = (id: string) => `replay/${id}`;

/** A plain replay has been found safe, so the only hazards of its lineage are those it records. */
function reusing(old: EffectSpec, from: 'failure' | undefined): EffectSpec {
  return {
    ...old,
    recalls: true,
    keeps: true,
    isForced: from && true,
    ...(!from && { recordsHazards: true }),
  };
}

/** The answer for a dead letter that someone has already replayed or discarded. */
async function settled(sql: EntityManager, run: Run): Promise<Replay> {
  if (run.deadLetter === 'DISCARDED') return { deadLetterId: run.id, refusal: 'It was discarded.' };
  return { deadLetterId: run.id, runId: (await replayOf(sql, run))?.id, startedEarlier: true };
}

async function replayOf(sql: EntityManager, { id, organizationId }: Run): Promise<Run | undefined> {
  return (await runsCausedBy(sql, organizationId, causeOfReplay(id)))[0];
}
