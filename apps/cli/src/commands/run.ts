import { RunService } from '@penstock/api/gen/penstock/observability/v1/runs_pb';
import { readAll } from '@penstock/api/pages';
import { runDocument } from '@penstock/api/run-message';
import { shownStatus } from '@penstock/api/run-values';
import type { Command } from 'commander';
import { limitOption } from '../input/options';
import { runFilterOf, withRunFilter, type RunFilterOptions } from '../input/run-filter';
import type { Output } from '../output/output';
import { printRun } from '../output/run';
import { client } from '../server';
import { addControlCommands } from './run-control';
import { addWatchCommand } from './run-watch';

const LONGEST_REASON = 60;

export function addRunCommands(program: Command, output: Output): void {
  const run = program.command('run');

  withRunFilter(run.command('list'))
    .description('search runs, newest first')
    .addOption(limitOption())
    .action(async ({ limit, ...filters }: RunFilterOptions & { limit: number }) => {
      const search = { ...runFilterOf(filters), withDetails: output.isJson };
      const runs = await readAll(
        (page) => client(RunService).listRuns({ ...page, ...search }),
        (page) => page.runs,
        limit,
      );
      output.list(
        runs.map(runDocument),
        {
          id: ({ id }) => id,
          started: ({ startedAt }) => startedAt,
          pipeline: ({ pipelineKey, version }) => `${pipelineKey} v${version}`,
          status: shownStatus,
          reason: ({ reasons, lastFailure }) =>
            (lastFailure ?? reasons.at(-1))?.slice(0, LONGEST_REASON),
        },
        'No run matches.',
      );
    });

  run
    .command('get <id>')
    .description('show a run with its steps')
    .action(async (id: string) => {
      const found = await client(RunService).getRun({ id });
      printRun(output, runDocument(found.run));
    });

  addWatchCommand(run, output);
  addControlCommands(run, output);
}
