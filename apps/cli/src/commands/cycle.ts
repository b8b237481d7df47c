import { CYCLE_PIPELINE, DurableRunService, runDocument } from '@penstock/api';
import type { Command } from 'commander';
import { idempotencyKeyOption } from '../input/options';
import type { Output } from '../output/output';
import { printOwnRun } from '../output/run';
import { client } from '../server';
import { endOf } from '../waiting';

export function addCycleCommand(program: Command, output: Output): void {
  program
    .command('cycle <name>')
    .addOption(idempotencyKeyOption())
    .option('--wait', 'wait until the run has ended, and print it')
    .action(async (entity: string, options: { idempotencyKey?: string; wait?: boolean }) => {
      const { idempotencyKey, wait } = options;
      const input = { entity };
      const request = {
        pipeline: CYCLE_PIPELINE,
        inputJson: JSON.stringify(input),
        idempotencyKey,
      };
      const run = runDocument((await client(DurableRunService).startRun(request)).run);
      printOwnRun(output, wait ? await endOf({ runId: run.id }) : { ...run, input });
    });
}
