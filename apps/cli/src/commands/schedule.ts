import { Code } from '@connectrpc/connect';
import {
  isoOf,
  ScheduleOverviewService,
  ScheduleService,
  type Schedule,
  type ScheduleStatus,
} from '@penstock/api';
import { parseJson, printJson } from '@penstock/json';
import type { Command } from 'commander';
import { readJsonArgument } from '../input/files';
import { notEmpty } from '../input/options';
import type { Output } from '../output/output';
import { client, tolerate } from '../server';

interface SetOptions {
  pipeline: string;
  cron: string;
  timezone: string;
  input: string;
}

export function addScheduleCommands(program: Command, output: Output): void {
  const schedule = program.command('schedule');
  const show = ({ schedule: saved }: { schedule?: Schedule }) => {
    if (!saved) throw new TypeError('The registry answered without a schedule');
    const { key, pipeline, cron, timezone, inputJson, enabled } = saved;
    const document = { key, pipeline, cron, timezone, input: parseJson(inputJson), enabled };
    const state = enabled ? '' : ' It is disabled.';
    output.done(
      document,
      `${key} runs ${pipeline} at "${cron}" in ${timezone}, on ${inputJson}.${state}`,
    );
  };

  schedule
    .command('set <key>')
    .description('create or replace a schedule')
    .requiredOption('--pipeline <key>', 'the pipeline to run')
    .requiredOption(
      '--cron <expression>',
      'a cron expression of five fields, or six with seconds first',
    )
    .option('--timezone <zone>', 'the time zone, such as America/New_York', notEmpty, 'UTC')
    .option(
      '--input <json>',
      'the input of each run, which is a JSON object given as text, as @file, or as -',
      '{}',
    )
    .action(async (key: string, { input, ...options }: SetOptions) => {
      const inputJson = printJson(await readJsonArgument(input, 'The input'));
      const values = { key, inputJson, ...options };
      const schedules = client(ScheduleService);
      const stored = await schedules.getSchedule({ key }).catch(tolerate(Code.NotFound));
      const saving = stored ? schedules.updateSchedule : schedules.createSchedule;
      show(await saving({ schedule: values }));
    });

  schedule
    .command('get <key>')
    .description('show a schedule')
    .action(async (key: string) => show(await client(ScheduleService).getSchedule({ key })));

  schedule
    .command('list')
    .description('list schedules, with the next and the last time of each')
    .action(async () => {
      const { schedules, braked } = await client(ScheduleOverviewService).getScheduleOverview({});
      output.list(
        schedules.map((each) => statusDocument(each, braked)),
        {
          key: ({ key }) => key,
          pipeline: ({ pipeline }) => pipeline,
          cron: ({ cron, timezone }) => `${cron}  ${timezone}`,
          next: ({ nextDueAt, enabled }) =>
            nextDueAt ?? (enabled ? (braked ? 'braked' : 'never') : 'disabled'),
          last: ({ lastDueAt, lastWasLate }) =>
            lastDueAt && `${lastDueAt}${lastWasLate ? ' (late)' : ''}`,
        },
        'There are no schedules.',
      );
    });

  for (const [verb, enabled] of [
    ['enable', true],
    ['disable', false],
  ] as const) {
    schedule
      .command(`${verb} <key>`)
      .description(`${verb} a schedule`)
      .action(async (key: string) =>
        show(await client(ScheduleService).updateSchedule({ schedule: { key, enabled } })),
      );
  }

  schedule
    .command('delete <key>')
    .description('delete a schedule')
    .action(async (key: string) => {
      await client(ScheduleService).deleteSchedule({ key });
      output.done({ deleted: key }, `Deleted ${key}.`);
    });

  const setBrake = (braked: boolean) => async () => {
    await client(ScheduleService).setScheduleBrake({ braked });
    output.done(
      { braked },
      braked
        ? 'All schedules are stopped. To let them fire again, run: penstock schedule release'
        : 'Schedules fire again.',
    );
  };
  schedule
    .command('brake')
    .description("stop all the organization's schedules until you release them")
    .action(setBrake(true));
  schedule
    .command('release')
    .description('release the brake, so that schedules run again from their next due times')
    .action(setBrake(false));
}

function statusDocument(status: ScheduleStatus, braked: boolean) {
  const { key, pipeline, cron, timezone, enabled, lastRunId, lastWasLate } = status;
  const times = { nextDueAt: isoOf(status.nextDueAt), lastDueAt: isoOf(status.lastDueAt) };
  return {
    key,
    pipeline,
    cron,
    timezone,
    enabled,
    braked,
    ...times,
    lastRunId: lastRunId || null,
    lastWasLate,
  };
}
