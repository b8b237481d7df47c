import { GateService, runDocument, skippedDocument, Verdict } from '@penstock/api';
import { printJson } from '@penstock/json';
import type { Command } from 'commander';
import { readJsonArgument } from '../input/files';
import { subject } from '../input/options';
import type { Output } from '../output/output';
import { printOwnRun } from '../output/run';
import { client } from '../server';

interface TriggerOptions {
  subject?: { type: string; id: string };
  correlationId?: string;
  requirePipeline?: boolean;
}

export function addTriggerCommand(program: Command, output: Output): void {
  program
    .command('trigger <name>')
    .description("ask the gate: run a trigger's graph now")
    .argument('[input]', 'a JSON object, @file or -', '{}')
    .option('--subject <type:id>', 'what the run is about', subject)
    .option('--correlation-id <id>', 'your own reference')
    .option('--require-pipeline', 'fail if the trigger has no enabled graph')
    .action(async (trigger: string, argument: string, options: TriggerOptions) => {
      const input = await readJsonArgument(argument, 'The input');
      const request = { trigger, inputJson: printJson(input), withSteps: true, ...options };
      const { verdict, run } = await client(GateService).runGate(request);
      if (verdict !== Verdict.SKIPPED) printOwnRun(output, { ...runDocument(run), input });
      else {
        output.done(
          skippedDocument(input),
          `SKIPPED  No enabled graph has the trigger ${trigger}.`,
        );
      }
    });
}
