import { notFound, type ReplayPoint } from '@penstock/api';
import type { Database, MemberCall } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import type { Admission, Draft } from '../../runs/admission/admission';
import { rerunOf } from '../../runs/admission/reruns';
import { inheritanceOfPositions } from '../../runs/store/bulk-updates';
import type { RunReader } from '../../runs/store/reader';
import { runsCausedBy } from '../../runs/store/rows';
import type { EffectSpec, Run } from '../../runs/store/run';
import type { RunStore } from '../../runs/store/run-store';
import { openInput, storedInputsOf } from '../../runs/store/sealed';
import type { RunTransaction } from '../../runs/store/transaction';
import { askerOf, isRefusal, type Catalog } from '../../shared/catalog/catalog';
import type { CompiledPipeline } from '../../shared/catalog/compile';
import { refusalOf, type Refusal, type RefusalDependencies } from './refusals';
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

  /** Gives those that were open until now. */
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
        const anew = { pipeline, cause: causeOfReplay(id), trace: call.trace };
        const draft = rerunOf(old, await openInput(catalog, old, stored), {
          ...anew,
          rerunBy: call.caller.actor,
        });
        // Without the old run's effects, it has new keys and finds no results to reuse.
        const reuse = from !== 'start' && { effects: reusing(old.spec.effects, from) };
        const rerunId = admission.newId();
        drafts.push({ ...draft, ...reuse, id: rerunId, unattended: true });
        transaction.apply(old, { type: 'deadLetterSettled', as: 'REPLAYED' });
        transaction.audit(call, 'dead_letter.replayed', old, { rerunId, from: from ?? null });
        replays.push({ deadLetterId: id, runId: rerunId });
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
}

const causeOfReplay = (id: string) => `replay/${id}`;

/** A plain replay has been found safe, so the only hazards of its lineage are those it records. */
function reusing(old: EffectSpec, from: 'failure' | undefined): EffectSpec {
  return { ...old, recalls: true, keeps: true, ...(!from && { recordsHazards: true }) };
}

/** The answer for a dead letter that someone has already replayed or discarded. */
async function settled(
  sql: EntityManager,
  { id, organizationId, deadLetter }: Run,
): Promise<Replay> {
  if (deadLetter === 'DISCARDED') return { deadLetterId: id, refusal: 'It was discarded.' };
  const [earlier] = await runsCausedBy(sql, organizationId, causeOfReplay(id));
  return { deadLetterId: id, runId: earlier?.id, startedEarlier: true };
}
