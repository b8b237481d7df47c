import type { BacktestEnding, BacktestPipelineResponse } from './gen/penstock/executor/v1/tests_pb';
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

function endingDocument(ending: BacktestEnding | undefined) {
  if (!ending) return null;
  const { outcome, reasons, path } = ending;
  return { status: outcome === 'succeeded' ? 'SUCCEEDED' : 'FAILED', outcome, reasons, path };
}
