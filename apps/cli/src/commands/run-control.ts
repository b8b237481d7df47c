import { DurableRunService } from '@penstock/api/gen/penstock/executor/v1/runs_pb';
import { runDocument } from '@penstock/api/run-message';
import { printJson } from '@penstock/json';
import type { Command } from 'commander';
import { readJsonArgument } from '../input/files';
import { notEmpty } from '../input/options';
import type { Output } from '../output/output';
import { client } from '../server';

const CONTROLS = [
  ['cancel', 'cancelRun', 'tell a run to stop at its next wait, and cancel its children'],
  ['kill', 'killRun', 'stop a run and its children at once'],
  ['pause', 'pauseRun', 'hold a run until it is resumed'],
  ['resume', 'resumeRun', 'let a paused run go on'],
] as const;

export function addControlCommands(run: Command, output: Output): void {
  for (const [verb, method, description] of CONTROLS) {
    run
      .command(`${verb} <id>`)
      .description(description)
      .action(async (id: string) => {
        const changed = runDocument((await client(DurableRunService)[method]({ id })).run);
        output.done(changed, `The run ${id} is ${changed.status}.`);
      });
  }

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
    .command('reset <id>')
    .description("kill a run, and start the pipeline's current version on the same input")
    .option(
      '--idempotency-key <key>',
      'makes a retry safe: the same key again gives the first rerun, and starts nothing',
      notEmpty,
    )
    .action(async (id: string, options: { idempotencyKey?: string }) => {
      const rerun = runDocument((await client(DurableRunService).resetRun({ id, ...options })).run);
      output.done(rerun, `The run ${rerun.id} repeats ${id}.`);
    });
}
