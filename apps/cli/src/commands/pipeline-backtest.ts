import { backtestDocument, TestService, timestampOf } from '@penstock/api';
import { printJson } from '@penstock/json';
import type { Command } from 'commander';
import { CliError, EXIT_FAILED } from '../failures';
import { readGraphFile } from '../input/graph-file';
import { notEmpty, pairs, time, wholeNumber } from '../input/options';
import { replayLines } from '../output/backtest';
import type { Output } from '../output/output';
import { client } from '../server';
import { refuseFaulty } from './pipeline-files';

interface Options {
  pipeline?: string;
  since?: Date;
  limit?: number;
  check?: boolean;
  var?: Record<string, string>;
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
    .option('--var <name=value>', 'give the draft another value of a variable (repeatable)', pairs)
    .option('--check', 'exit 1 if any run would change, or is undecided')
    .action(async (path: string, { since, limit, check, ...options }: Options) => {
      const file = refuseFaulty(await readGraphFile(path));
      const key = options.pipeline ?? file.pipeline?.key;
      if (!key) {
        throw new CliError('The file has a definition but no key. Name its graph with --pipeline.');
      }
      const request = {
        pipeline: key,
        definitionJson: printJson(file.definition),
        variables: options.var,
        limit,
      };
      const reports = client(TestService).backtestPipeline(
        { ...request, since: since && timestampOf(since) },
        { timeoutMs: 0 },
      );
      for await (const report of reports) {
        const progress = report.done ? '' : `Replayed ${report.total} of ${report.planned}`;
        if (process.stderr.isTTY) output.progress(progress);
        if (!report.done) continue;
        output.result(backtestDocument(report), () => replayLines(report));
        if (check && report.changed + report.undecided > 0) process.exitCode = EXIT_FAILED;
      }
    });
}
