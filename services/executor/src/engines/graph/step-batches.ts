import type { AttemptDocument } from '@penstock/api';
import type { Step } from '@penstock/graph';

/** A step, with what only a durable run records of it. */
export interface StepRecord {
  step: Readonly<Step>;
  place: number[];
  startedAt: number;
  /** Set where the step outlived a journal entry, and so perhaps the process that began it. */
  lasted?: true;
  endedAt?: number;
  errorClass?: string | null;
  attempts: AttemptDocument[];
  retry?: { nextAttemptAt: string; maxAttempts: number };
  /** The id that its last attempt gave to the spans below it. */
  spanId?: string;
  notes: string[];
}

/** What happened between two journal entries. It is the same on every replay, but for its times. */
export interface StepBatch {
  number: number;
  /** Begun in this batch, and still open at its end. */
  opened: StepRecord[];
  retrying: StepRecord[];
  ended: StepRecord[];
}

/** Gathers a run's steps into batches. */
export class StepBatches {
  private current = emptyBatch(0);

  constructor(private readonly clock: () => number) {}

  get hasEndedSteps(): boolean {
    return this.current.ended.length > 0;
  }

  begin(step: Readonly<Step>, place: number[]): StepRecord {
    const record = { step, place, startedAt: this.clock(), attempts: [], notes: [] };
    this.current.opened.push(record);
    return record;
  }

  retry(record: StepRecord): void {
    this.current.retrying.push(record);
  }

  end(record: StepRecord, errorClass: string | null): void {
    record.endedAt = this.clock();
    record.errorClass = errorClass;
    this.current.ended.push(record);
  }

  /** Gives the current batch, and starts the next. */
  cut(): StepBatch {
    const batch = this.current;
    this.current = emptyBatch(batch.number + 1);
    const opened = batch.opened.filter(({ endedAt }) => endedAt === undefined);
    for (const record of opened) record.lasted = true;
    return { ...batch, opened };
  }
}

function emptyBatch(number: number): StepBatch {
  return { number, opened: [], retrying: [], ended: [] };
}
