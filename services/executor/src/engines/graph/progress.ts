import { Batcher } from '@penstock/service-kit';
import { idleStatus } from '../../runs/store/metadata';
import type { Run } from '../../runs/store/run';
import type { RunStore } from '../../runs/store/run-store';
import type { RunTransaction } from '../../runs/store/transaction';

const LONGEST_FAILURE = 2000;

export interface Note {
  runId: string;
  invocationId: string;
  /** Why the run is about to retry, or null once it has got past that. Unset says nothing of it. */
  retrying?: string | null;
  /** A step that has stopped waiting for people. */
  answered?: string | undefined;
}

/** Records that a graph's run on Restate is suspended, and whether it waits to retry a step. */
export class Progress {
  private readonly batcher: Batcher<Note>;

  constructor(runStore: RunStore) {
    this.batcher = new Batcher((notes) =>
      runStore.write(async (transaction) => {
        const live = await transaction.lockLive(notes.map(({ runId }) => runId));
        const runs = new Map(live.map((run) => [run.id, run]));
        for (const note of notes) apply(transaction, runs.get(note.runId), note);
      }),
    );
  }

  note(note: Note): Promise<void> {
    return this.batcher.add(note);
  }
}

function apply(transaction: RunTransaction, run: Run | undefined, note: Note): void {
  const { invocationId, retrying, answered } = note;
  if (!run) return;
  transaction.apply(run, { type: 'started', invocationId });
  transaction.apply(run, { type: 'suspended' });
  if (answered) {
    transaction.annotate(run, {
      asking: run.metadata?.asking?.filter((each) => each !== answered),
    });
  }
  if (retrying === undefined) return;

  const lastFailure = retrying?.slice(0, LONGEST_FAILURE) ?? null;
  const status = retrying === null ? idleStatus(run.metadata) : 'RETRYING';
  transaction.apply(run, { type: 'progressed', status, lastFailure });
}
