import { notFound, RUN_EVENTS } from '@penstock/api';
import type { MemberCall } from '@penstock/service-kit';
import { askerOf, isRefusal, type Catalog } from '../catalog/catalog';
import type { Admission } from '../intake/admission';
import type { Change } from '../ledger/change';
import type { Ledger } from '../ledger/ledger';
import type { Run } from '../ledger/run';
import { runsCausedBy } from '../ledger/store';
import { rerunOf } from './reruns';

interface Parts {
  ledger: Ledger;
  catalog: Catalog;
  admission: Admission;
}

export interface Replay {
  runId?: string | undefined;
  startedEarlier?: boolean;
  refusal?: string;
}

/** Settles dead letters, each in a transaction of its own, since its input may be large. */
export class DeadLetters {
  constructor(private readonly parts: Parts) {}

  /** Starts the graph's current version, which recalls the effects that have already succeeded. */
  async replay(call: MemberCall, id: string): Promise<Replay> {
    try {
      return await this.parts.ledger.write((change) => this.startReplay(change, call, id));
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return { refusal: error.message };
    }
  }

  /** Says whether it was open until now. */
  discard(call: MemberCall, id: string): Promise<boolean> {
    return this.parts.ledger.write(async (change) => {
      const old = await lock(change, id);
      if (old.deadLetter !== 'OPEN') return false;
      change.revise(old, RUN_EVENTS.settled, { deadLetter: 'DISCARDED' });
      change.audit(call, 'dead_letter.discarded', old);
      return true;
    });
  }

  private async startReplay(change: Change, call: MemberCall, id: string): Promise<Replay> {
    const { catalog, admission } = this.parts;
    const cause = `replay/${id}`;
    const old = await lock(change, id);
    if (old.deadLetter === 'DISCARDED') return { refusal: 'It was discarded.' };
    if (old.deadLetter === 'REPLAYED') {
      const [earlier] = await runsCausedBy(change.sql, old.organizationId, cause);
      return { runId: earlier?.id, startedEarlier: true };
    }

    const pipeline = await catalog.runnable(askerOf(call), old.pipelineId);
    const draft = await rerunOf(change, old, { pipeline, cause, trace: call.trace });
    const effects = { ...old.facts.effects, recalls: true, keeps: true };
    const [rerun] = await admission.admit(change, [{ ...draft, effects, unattended: true }]);
    change.revise(old, RUN_EVENTS.settled, { deadLetter: 'REPLAYED' });
    change.audit(call, 'dead_letter.replayed', old, { rerunId: rerun?.id ?? null });
    return { runId: rerun?.id };
  }
}

async function lock(change: Change, id: string): Promise<Run> {
  const [run] = await change.lock([id]);
  if (!run) throw notFound('dead letter', id);
  return run;
}
