import {
  backtestDocument,
  TestService,
  timestampOf,
  type BacktestExample,
  type BacktestPipelineResponse,
} from '@penstock/api';
import { printJson } from '@penstock/json';
import type { Command } from 'commander';
import { CliError, EXIT_FAILED } from '../failures';
import { readGraphFile } from '../input/graph-file';
import { notEmpty, time, wholeNumber } from '../input/options';
import { table, type Output } from '../output/output';
import { plain } from '../output/text';
import { client } from '../server';
import { refuseFaulty } from './pipeline-files';

const MOST_LISTED = 20;

interface Options {
  pipeline?: string;
  since?: Date;
  limit?: number;
  check?: boolean;
}

export function addBacktestCommand(pipeline: Command, output: Output): void {
  pipeline
    .command('backtest <file>')
    .description(
      'show which recorded runs would have ended differently under a changed graph, without sending anything',
    )
    .option(
      '--pipeline <key>',
      "the pipeline whose runs to use; the default is the file's key",
      notEmpty,
    )
    .option(
      '--since <time>',
      'use only runs since this time, such as 7d or 2027-03-01',
      time('ago'),
    )
    .option(
      '--limit <count>',
      'how many of the newest runs to use (default: 1000)',
      wholeNumber(1, 100_000),
    )
    .option('--check', 'exit 1 if any run would change, or is undecided')
    .action(async (path: string, { since, limit, check, ...options }: Options) => {
      const file = refuseFaulty(await readGraphFile(path));
      const key = options.pipeline ?? file.pipeline?.key;
      if (!key) {
        throw new CliError('The file has a definition but no key. Name its graph with --pipeline.');
      }
      const request = { pipeline: key, definitionJson: printJson(file.definition), limit };
      const reports = client(TestService).backtestPipeline(
        { ...request, since: since && timestampOf(since) },
        { timeoutMs: 0 },
      );
      for await (const report of reports) {
        const progress = report.done ? '' : `Replayed ${report.total} of ${report.planned}`;
        if (process.stderr.isTTY) output.progress(progress);
        if (!report.done) continue;
        output.result(backtestDocument(report), () => describe(report));
        if (check && report.changed + report.undecided > 0) process.exitCode = EXIT_FAILED;
      }
    });
}

function describe({ total, changed, undecided, changes, examples }: BacktestPipelineResponse) {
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
    ...changes.map(({ before, after, count }) => plain(`  ${count} ${before} → ${after}`)),
    ...(examples.length > 0 ? ['', ...listed] : []),
    ...(unlisted > 0 ? [`And ${unlisted} more. --json lists up to 1,000.`] : []),
  ];
}

function causeOf({ undecided, after, differences, outputDifferences: [first] }: BacktestExample) {
  if (!after) return undecided;
  if (differences.includes('outcome') && after.reasons.length > 0) return after.reasons.at(-1);
  if (differences.join() === 'violations') return 'It has other violations';
  if (first) return `${first.path}: ${first.before || 'absent'} → ${first.after || 'absent'}`;
  return after.path.join(' → ');
}
