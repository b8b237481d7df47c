import type {
  BacktestEnding,
  BacktestPipelineResponse,
  GetShadowReportResponse,
} from './gen/penstock/executor/v1/tests_pb';
import { subjectDocument } from './run-values';
import { isoOf } from './timestamps';

/** A backtest's result in its REST shape. */
export function backtestDocument(result: BacktestPipelineResponse) {
  const { total, changed, undecided } = result;
  return {
    total,
    changed,
    undecided,
    changes: result.changes.map(({ before, after, count }) => ({ before, after, count })),
    impact: result.impact.map(({ from, to, runs, measures, note }) => ({
      from,
      to,
      runs,
      measures,
      ...(note && { note }),
    })),
    examples: result.examples.map((example) => ({
      runId: example.runId,
      subject: subjectDocument(example.subject),
      correlationId: example.correlationId || null,
      startedAt: isoOf(example.startedAt),
      before: endingDocument(example.before),
      after: endingDocument(example.after),
      differences: example.differences,
      outputDifferences: example.outputDifferences.map(({ path, before, after }) => ({
        path,
        before: before || null,
        after: after || null,
      })),
      undecided: example.undecided || null,
    })),
  };
}

/** A candidate's shadow report in its REST shape. */
export function shadowDocument({ report, seen, sampled }: GetShadowReportResponse) {
  if (!report) throw new TypeError('The answer holds no report');
  return { ...backtestDocument(report), seen: Number(seen), sampled };
}

export type BacktestDocument = ReturnType<typeof backtestDocument>;

/** Says for people what a backtest or a shadow has found. `runs` names what was replayed. */
export function backtestLines(
  result: Omit<BacktestDocument, 'examples' | 'impact'> & Partial<Pick<BacktestDocument, 'impact'>>,
  runs: string,
): string[] {
  const { total, changed, undecided } = result;
  const counts = `${changed} would change, and ${undecided} ${undecided === 1 ? 'is' : 'are'} undecided`;
  return [`Of ${total} ${runs}${total === 1 ? '' : 's'}, ${counts}.`, ...changeLines(result)];
}

/** Such as "41 succeeded → rejected (paid 88,000, refunded 1,200)". */
export function changeLines({
  changes,
  impact = [],
}: Pick<BacktestDocument, 'changes'> & Partial<Pick<BacktestDocument, 'impact'>>) {
  return changes.map(({ before, after, count }) => {
    const { measures = {}, note } =
      impact.find(({ from, to }) => from === before && to === after) ?? {};
    const sums = Object.entries(measures).map(
      ([name, sum]) => `${name} ${sum.toLocaleString('en', { maximumFractionDigits: 6 })}`,
    );
    return `${count} ${before} → ${after}${sums.length > 0 ? ` (${sums.join(', ')})` : ''}${note ? `. ${note}` : ''}`;
  });
}

function endingDocument(ending: BacktestEnding | undefined) {
  if (!ending) return null;
  const { outcome, reasons, path } = ending;
  return { status: outcome === 'succeeded' ? 'SUCCEEDED' : 'FAILED', outcome, reasons, path };
}
