import { EventService } from '@penstock/api';
import type { Command } from 'commander';
import { decimal, notEmpty, subject } from '../input/options';
import type { Output } from '../output/output';
import { client } from '../server';

interface Options {
  subject?: { type: string; id: string };
  run?: string;
  id?: string;
}

export function addMeasureCommands(program: Command, output: Output): void {
  program
    .command('measure')
    .command('record <name>')
    .description('record a measure for a subject or a run')
    .argument('<value>', 'a number, such as 120.50', decimal)
    .option('--subject <type:id>', 'the subject that it is about, such as order:1042', subject)
    .option('--run <id>', 'the run that it is about, in place of a subject', notEmpty)
    .option(
      '--id <id>',
      "the measure's id; an id that has been used before changes nothing",
      notEmpty,
    )
    .action(async (name: string, value: number, { run: runId, ...options }: Options) => {
      const { id } = await client(EventService).recordMeasure({ name, value, runId, ...options });
      output.done({ id }, `Recorded ${name} as the measure ${id}.`);
    });
}
