import { DurableRunService } from '@penstock/api/gen/penstock/executor/v1/runs_pb';
import { runDocument } from '@penstock/api/run-message';
import { printJson } from '@penstock/json';
import type { Command } from 'commander';
import { readJsonArgument } from '../input/files';
import { idempotencyKeyOption, notEmpty, replayPointOption } from '../input/options';
import type { Output } from '../output/output';
import { client } from '../server';
import { addActionCommands } from './run-actions';

export function addControlCommands(run: Command, output: Output): void {
  addActionCommands(run, output);

  run
    .command('resolve <awakeable-id>')
    .description('resolve an awakeable, which is a promise that a code run waits on')
    .argument('[value]', 'JSON, given as text, as @file, or as - for standard input', 'null')
    .option('--reject <message>', "make the run's wait throw an error with this message", notEmpty)
    .action(async (id: string, argument: string, { reject }: { reject?: string }) => {
      const answer = reject
        ? ({ case: 'rejection', value: reject } as const)
        : ({
            case: 'valueJson',
            value: printJson(await readJsonArgument(argument, 'The value')),
          } as const);
      const { runId } = await client(DurableRunService).resolveAwakeable({ id, answer });
      output.done({ runId }, `The run ${runId} has its answer.`);
    });

  run
    .command('replay <id>')
    .description("run a failed run again on its pipeline's current version, from where it failed")
    .addOption(replayPointOption())
    .action(async (id: string, { from }: { from?: string }) => {
      const answer = await client(DurableRunService).replayRun({ id, from });
      const replay = runDocument(answer.run);
      output.done(
        replay,
        `The run ${replay.id} ${answer.existing ? 'already ' : ''}replays ${id}.`,
      );
    });

  run
    .command('reset <id>')
    .description("kill a run, and start the pipeline's current version on the same input")
    .addOption(idempotencyKeyOption('gives the first rerun, and starts nothing'))
    .action(async (id: string, options: { idempotencyKey?: string }) => {
      const rerun = runDocument((await client(DurableRunService).resetRun({ id, ...options })).run);
      output.done(rerun, `The run ${rerun.id} repeats ${id}.`);
    });
}
