import { GateService, Verdict } from '@penstock/api/gen/penstock/executor/v1/gate_pb';
import { runDocument } from '@penstock/api/run-message';
import { skippedDocument } from '@penstock/api/run-values';
import { printJson } from '@penstock/json';
import type { Command } from 'commander';
import { CliError } from '../failures';
import { readJsonArgument } from '../input/files';
import { labelsOf, withLabelOptions, type LabelOptions } from '../input/labels';
import type { Output } from '../output/output';
import { printOwnRun } from '../output/run';
import { client } from '../server';
import { askAboutEach } from './trigger-each';

type TriggerOptions = LabelOptions & { requirePipeline?: boolean; each?: string };

export function addTriggerCommand(program: Command, output: Output): void {
  withLabelOptions(program.command('trigger <name>'))
    .argument(
      '[input]',
      'a JSON object, given as text, as @file, or as - for standard input; the default is {}',
    )
    .option(
      '--each <file>',
      'ask about every input in a file, which holds one JSON object on each line',
    )
    .option('--require-pipeline', 'fail if the trigger has no enabled graph')
    .action(async (trigger: string, argument: string | undefined, options: TriggerOptions) => {
      const { requirePipeline, each: file } = options;
      if (file !== undefined) {
        if (argument !== undefined) throw new CliError('Give an input or --each, and not both.');
        return askAboutEach(output, file, { trigger, requirePipeline, labels: labelsOf(options) });
      }
      const input = await readJsonArgument(argument ?? '{}', 'The input');
      const request = {
        trigger,
        inputJson: printJson(input),
        withSteps: true,
        requirePipeline,
        ...labelsOf(options),
      };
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
