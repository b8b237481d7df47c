import { create } from '@bufbuild/protobuf';
import {
  BacktestExampleSchema,
  BacktestPipelineResponseSchema,
  timestampOf,
  type BacktestExample,
  type BacktestPipelineResponse,
} from '@penstock/api';
import { differencesOf, endingOf, outcomeOf, outputDifferencesOf, shortened } from './comparison';
import type { Finding } from './replayer';

const MOST_CHANGED_EXAMPLES = 1000;
const MOST_UNDECIDED_EXAMPLES = 100;

interface Change {
  before: string;
  after: string;
  count: number;
}

/** What a backtest has found so far. */
export class Tally {
  planned = 0;
  total = 0;
  private changed = 0;
  private undecided = 0;
  private readonly changes = new Map<string, Change & { runIds: string[] }>();
  private readonly changedExamples: BacktestExample[] = [];
  private readonly undecidedExamples: BacktestExample[] = [];

  add(finding: Finding): void {
    this.total++;
    if ('undecided' in finding) {
      if (++this.undecided <= MOST_UNDECIDED_EXAMPLES) {
        this.undecidedExamples.push(exampleOf(finding));
      }
      return;
    }
    if (isUnchanged(finding)) return;
    const [before, after] = [outcomeOf(finding.before), outcomeOf(finding.after)];
    const key = JSON.stringify([before, after]);
    const change = this.changes.get(key) ?? { before, after, count: 0, runIds: [] };
    change.count = change.runIds.push(finding.run.id);
    this.changes.set(key, change);
    if (++this.changed <= MOST_CHANGED_EXAMPLES) this.changedExamples.push(exampleOf(finding));
  }

  progress(): BacktestPipelineResponse {
    const { total, changed, undecided } = this;
    const planned = Math.max(total, this.planned);
    return create(BacktestPipelineResponseSchema, {
      planned,
      total,
      changed,
      undecided,
      changes: this.sortedChanges(),
    });
  }

  async result(
    measuresOf: (runIds: string[]) => Promise<Record<string, number>>,
  ): Promise<BacktestPipelineResponse> {
    const measured = [];
    for (const change of this.sortedChanges().filter(changesOutcome)) {
      measured.push({ ...change, measures: await measuresOf(change.runIds) });
    }
    return create(BacktestPipelineResponseSchema, {
      planned: this.total,
      total: this.total,
      changed: this.changed,
      undecided: this.undecided,
      changes: this.sortedChanges(),
      done: true,
      examples: [...this.changedExamples, ...this.undecidedExamples],
      impact: impactOf(measured),
    });
  }

  private sortedChanges() {
    return [...this.changes.values()].toSorted((left, right) => right.count - left.count);
  }
}

const changesOutcome = ({ before, after }: Change) => before !== after;

export function impactOf(changes: (Change & { measures: Record<string, number> })[]) {
  return changes
    .filter(changesOutcome)
    .map(({ before: from, after: to, count: runs, measures }) => ({
      from,
      to,
      runs,
      measures,
      note:
        to === 'succeeded'
          ? 'Runs that were not allowed have no later measures, so what these would have brought is not known.'
          : '',
    }));
}

export function isUnchanged(finding: Finding): boolean {
  if ('undecided' in finding) return false;
  return (
    finding.before === finding.after || differencesOf(finding.before, finding.after).length === 0
  );
}

export function exampleOf(finding: Finding): BacktestExample {
  const { run, before } = finding;
  return create(BacktestExampleSchema, {
    runId: run.id,
    subject: run.subject ? { type: run.subject.type, id: run.subject.id } : undefined,
    correlationId: run.correlationId ?? '',
    startedAt: run.startedAt ? timestampOf(new Date(run.startedAt)) : undefined,
    before: endingOf(before),
    ...('undecided' in finding
      ? { undecided: shortened(finding.undecided) }
      : {
          after: endingOf(finding.after),
          differences: differencesOf(before, finding.after),
          outputDifferences: outputDifferencesOf(before, finding.after),
        }),
  });
}
