import { DeadLetterService, readAll, runDocument, timestampOf } from '@penstock/api';
import type { Command } from 'commander';
import { CliError, EXIT_FAILED } from '../failures';
import { limitOption, notEmpty, replayPointOption, time } from '../input/options';
import type { Output } from '../output/output';
import { client } from '../server';

const LONGEST_REASON = 80;

interface FilterOptions {
  pipeline?: string;
  errorClass?: string;
  since?: Date;
  until?: Date;
}

type ChoiceOptions = FilterOptions & { all?: boolean };

export function addDlqCommands(program: Command, output: Output): void {
  const dlq = program.command('dlq');

  withFilter(dlq.command('list'))
    .description('list open dead letters, newest first')
    .addOption(limitOption())
    .action(async (options: FilterOptions & { limit: number }) => {
      const runs = await readAll(
        (page) => client(DeadLetterService).listDeadLetters({ ...page, filter: filterOf(options) }),
        (page) => page.runs,
        options.limit,
      );
      output.list(
        runs.map(runDocument),
        {
          id: ({ id }) => id,
          failed: ({ finishedAt }) => finishedAt,
          pipeline: ({ pipelineKey, version }) => `${pipelineKey} v${version}`,
          class: ({ errorClass }) => errorClass,
          reason: ({ reasons }) => reasons.at(-1)?.slice(0, LONGEST_REASON),
        },
        'There are no dead letters.',
      );
    });

  withChoice(dlq.command('replay [ids...]'))
    .description("run dead letters again on their pipelines' current versions, oldest first")
    .addOption(replayPointOption())
    .action(async (ids: string[], { from, ...options }: ChoiceOptions & { from?: string }) => {
      const pages = await settle(
        (choice) => client(DeadLetterService).replayDeadLetters({ ...choice, from }),
        ids,
        options,
      );
      const replays = pages
        .flatMap((page) => page.replays)
        .map(({ deadLetterId, runId, startedEarlier, refusal }) => ({
          deadLetterId,
          runId: runId || null,
          startedEarlier,
          refusal: refusal || null,
        }));
      output.list(
        replays,
        {
          'dead letter': ({ deadLetterId }) => deadLetterId,
          'new run': ({ runId }) => runId,
          result: ({ refusal, startedEarlier }) =>
            refusal ?? (startedEarlier ? 'Replayed earlier.' : 'Replayed.'),
        },
        'No dead letter matches.',
      );
      if (replays.some(({ refusal }) => refusal)) process.exitCode = EXIT_FAILED;
    });

  withChoice(dlq.command('discard [ids...]'))
    .description('give up on dead letters, so that they are no longer listed')
    .action(async (ids: string[], options: ChoiceOptions) => {
      const pages = await settle(client(DeadLetterService).discardDeadLetters, ids, options);
      const discarded = pages.flatMap((page) => page.runIds);
      output.done({ discarded }, `Discarded ${discarded.length}.`);
    });
}

function withFilter(command: Command): Command {
  return command
    .option('--pipeline <key>', 'only this pipeline', notEmpty)
    .option('--error-class <class>', 'only this error class, such as http', notEmpty)
    .option('--since <time>', 'the start of the period, such as 2h or 2027-03-01', time('ago'))
    .option('--until <time>', 'the end of the period, written like --since', time('ago'));
}

function withChoice(command: Command): Command {
  return withFilter(command).option('--all', 'choose every open dead letter');
}

function filterOf({ pipeline, errorClass, since, until }: FilterOptions) {
  return { pipeline, errorClass, since: timestampOf(since), until: timestampOf(until) };
}

/**
 * Calls until no more match. The server keeps replays that fail meanwhile out of the later pages.
 */
async function settle<Page extends { nextPageToken: string }>(
  call: (choice: {
    runIds?: string[];
    filter?: ReturnType<typeof filterOf>;
    pageToken?: string;
  }) => Promise<Page>,
  runIds: string[],
  options: ChoiceOptions,
): Promise<Page[]> {
  const isFiltered = Object.keys(options).length > 0;
  if (runIds.length > 0 === isFiltered) {
    throw new CliError(
      'Say which dead letters you mean: give their ids, a filter such as --pipeline, or --all. Ids cannot be mixed with the other two.',
    );
  }
  if (!isFiltered) return [await call({ runIds })];
  return readAll(
    ({ pageToken }) => call({ filter: filterOf(options), pageToken }),
    (page) => [page],
  );
}
