import { create, type MessageInitShape } from '@bufbuild/protobuf';
import {
  BacktestPipelineResponseSchema,
  timestampOf,
  type BacktestExampleSchema,
  type BacktestPipelineResponse,
  type RunDocument,
} from '@penstock/api';
import {
  differencesOf,
  endingOf,
  outcomeOf,
  outputDifferencesOf,
  shortened,
  type Ended,
} from './comparison';

const MOST_CHANGED_EXAMPLES = 1000;
const MOST_UNDECIDED_EXAMPLES = 100;

type Example = MessageInitShape<typeof BacktestExampleSchema>;

/** What a backtest has found so far. */
export class Tally {
  planned = 0;
  total = 0;
  private changed = 0;
  private undecided = 0;
  private readonly changes = new Map<string, { before: string; after: string; count: number }>();
  private readonly changedExamples: Example[] = [];
  private readonly undecidedExamples: Example[] = [];

  compare(run: RunDocument, replayed: Ended): void {
    this.total++;
    const differences = differencesOf(run, replayed);
    if (differences.length === 0) return;

    const [before, after] = [outcomeOf(run), outcomeOf(replayed)];
    const key = JSON.stringify([before, after]);
    this.changes.set(key, { before, after, count: (this.changes.get(key)?.count ?? 0) + 1 });
    if (++this.changed > MOST_CHANGED_EXAMPLES) return;
    this.changedExamples.push({
      ...aboutOf(run),
      after: endingOf(replayed),
      differences,
      outputDifferences: outputDifferencesOf(run, replayed),
    });
  }

  giveUp(run: RunDocument, why: string): void {
    this.total++;
    if (++this.undecided > MOST_UNDECIDED_EXAMPLES) return;
    this.undecidedExamples.push({ ...aboutOf(run), undecided: shortened(why) });
  }

  report({ done }: { done: boolean }): BacktestPipelineResponse {
    const { total, changed, undecided } = this;
    return create(BacktestPipelineResponseSchema, {
      planned: done ? total : Math.max(total, this.planned),
      total,
      changed,
      undecided,
      changes: [...this.changes.values()].toSorted((left, right) => right.count - left.count),
      done,
      examples: done ? [...this.changedExamples, ...this.undecidedExamples] : [],
    });
  }
}

function aboutOf(run: RunDocument) {
  return {
    runId: run.id,
    subject: run.subject ? { type: run.subject.type, id: run.subject.id } : undefined,
    correlationId: run.correlationId ?? '',
    startedAt: run.startedAt ? timestampOf(new Date(run.startedAt)) : undefined,
    before: endingOf(run),
  };
}
