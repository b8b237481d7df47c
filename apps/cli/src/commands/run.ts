import { RunStatus } from '@penstock/api/gen/penstock/common/v1/run_pb';
import { RunService } from '@penstock/api/gen/penstock/observability/v1/runs_pb';
import { readAll } from '@penstock/api/pages';
import { runDocument } from '@penstock/api/run-message';
import { RUN_STATUSES } from '@penstock/api/run-values';
import { timestampOf } from '@penstock/api/timestamps';
import { InvalidArgumentError, type Command } from 'commander';
import { subject, time, wholeNumber } from '../input/options';
import type { Output } from '../output/output';
import { printRun } from '../output/run';
import { client } from '../server';
import { addControlCommands } from './run-control';
import { addWatchCommand } from './run-watch';

const LONGEST_REASON = 60;

interface ListOptions {
  pipeline?: string;
  status?: RunStatus;
  subject?: { type: string; id: string };
  correlationId?: string;
  traceId?: string;
  since?: Date;
  until?: Date;
  limit: number;
}

export function addRunCommands(program: Command, output: Output): void {
  const run = program.command('run');

  run
    .command('list')
    .description('search runs, newest first')
    .option('--pipeline <key>', 'only this pipeline')
    .option('--status <status>', `only this status: ${RUN_STATUSES.join(', ')}`, status)
    .option('--subject <type:id>', 'only runs about this subject, such as order:1042', subject)
    .option('--correlation-id <id>', 'only runs with this correlation id')
    .option('--trace-id <id>', 'only runs in this trace')
    .option('--since <time>', 'the start of the period, such as 2h or 2027-03-01', time('ago'))
    .option('--until <time>', 'the end of the period, written like --since', time('ago'))
    .option('--limit <count>', 'the most to list', wholeNumber(1), 50)
    .action(async ({ subject: about, since, until, limit, ...filters }: ListOptions) => {
      const search = {
        ...filters,
        subjectType: about?.type,
        subjectId: about?.id,
        since: timestampOf(since),
        until: timestampOf(until),
        withDetails: output.isJson,
      };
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
          status: (each) => each.status,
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

function status(text: string): RunStatus {
  const name = RUN_STATUSES.find((each) => each === text.toUpperCase());
  if (!name) throw new InvalidArgumentError(`It must be one of ${RUN_STATUSES.join(', ')}.`);
  return RunStatus[name];
}
