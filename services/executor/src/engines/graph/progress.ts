import { RUN_EVENTS } from '@penstock/api';
import { Batcher } from '@penstock/service-kit';
import { restingStatus } from '../../runs/store/metadata';
import type { Run } from '../../runs/store/run';
import type { Ledger } from '../../runs/store/run-store';
import { markStarted } from '../../runs/store/started';
import type { Change } from '../../runs/store/transaction';

const LONGEST_FAILURE = 2000;

export interface Note {
  runId: string;
  invocationId: string;
  /** Why the run is about to retry, or null once it has got past that. Unset says nothing of it. */
  retrying?: string | null;
  /** A step that has stopped waiting for people. */
  answered?: string | undefined;
}

/** What runs under way say of themselves: that they rest, and whether that is before a retry. */
export class Progress {
  private readonly batcher: Batcher<Note>;

  constructor(ledger: Ledger) {
    this.batcher = new Batcher((notes) =>
      ledger.write(async (change) => {
        const live = await change.lockLive(notes.map(({ runId }) => runId));
        const runs = new Map(live.map((run) => [run.id, run]));
        for (const note of notes) apply(change, runs.get(note.runId), note);
      }),
    );
  }

  note(note: Note): Promise<void> {
    return this.batcher.add(note);
  }
}

function apply(change: Change, run: Run | undefined, note: Note): void {
  const { invocationId, retrying, answered } = note;
  if (!run) return;
  markStarted(change, run, invocationId);
  if (run.stage !== 'resting') change.amend(run, { stage: 'resting' });
  if (answered) {
    change.note(run, { asking: run.notes?.asking?.filter((each) => each !== answered) });
  }
  if (retrying === undefined || run.status === 'PAUSED') return;

  const lastFailure = retrying?.slice(0, LONGEST_FAILURE) ?? null;
  const status = retrying === null ? restingStatus(run.notes) : 'RETRYING';
  if (status === run.status && lastFailure === run.lastFailure) return;
  change.revise(run, RUN_EVENTS.progress, { status, lastFailure });
}
