import {
  backtestDocument,
  changeLines,
  type BacktestExample,
  type BacktestPipelineResponse,
} from '@penstock/api';
import { table } from './output';
import { plain } from './text';

const MOST_LISTED = 20;

/** What a backtest or a shadow has found. */
export function replayLines(report: BacktestPipelineResponse): string[] {
  const { total, changed, undecided, examples } = report;
  if (total === 0) return ['There is no recorded run to replay.'];
  const unlisted = changed + undecided - Math.min(examples.length, MOST_LISTED);
  const listed = table(examples.slice(0, MOST_LISTED), {
    RUN: ({ runId }) => runId,
    ABOUT: ({ subject, correlationId }) =>
      subject ? `${subject.type}:${subject.id}` : correlationId,
    WAS: ({ before }) => before?.outcome,
    'WOULD BE': ({ after }) => after?.outcome ?? 'undecided',
    WHY: causeOf,
  });
  return [
    `Replayed ${total}: ${changed} changed, ${undecided} undecided, ${total - changed - undecided} the same.`,
    ...changeLines(backtestDocument(report)).map((line) => plain(`  ${line}`)),
    ...(examples.length > 0 ? ['', ...listed] : []),
    ...(unlisted > 0 ? [`And ${unlisted} more. --json lists more of them.`] : []),
  ];
}

function causeOf({ undecided, after, differences, outputDifferences: [first] }: BacktestExample) {
  if (!after) return undecided;
  if (differences.includes('outcome') && after.reasons.length > 0) return after.reasons.at(-1);
  if (differences.join() === 'violations') return 'It has other violations';
  if (first) return `${first.path}: ${first.before || 'absent'} → ${first.after || 'absent'}`;
  return after.path.join(' → ');
}
