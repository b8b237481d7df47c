import { Option, type Command } from 'commander';
import type { DoctorOptions } from '../features/doctor';
import type { PlanOptions } from '../features/plan';
import { wholeNumber } from '../input/options';
import type { Output } from '../output/output';

export const FEATURES = [
  '--features <folder>',
  'the folder that holds the code pipelines',
  'features',
] as const;

export function addFeatureCommands(program: Command, output: Output): void {
  program
    .command('init')
    .option(...FEATURES)
    .action(async ({ features }: { features: string }) =>
      (await import('../features/init')).init(features, output),
    );

  program
    .command('doctor')
    .addOption(
      new Option(
        '--check <check>',
        'what to check; "pipelines" needs no server, and "replay" also tries the code on every live run',
      )
        .choices(['pipelines', 'replay'])
        .default('pipelines'),
    )
    .option(...FEATURES)
    .action(async (options: DoctorOptions) =>
      (await import('../features/doctor')).doctor(options, output),
    );

  program
    .command('scenario')
    .command('plan <id>')
    .description("have a model draft a scenario's plan from its description")
    .option(
      '--model <modelRef>',
      "the model to use; the default is the scenario's, or else that of penstock.yaml",
    )
    .option('--attempts <count>', 'how many drafts may be made', wholeNumber(1, 20), 5)
    .option('--force', 'replace an existing plan')
    .option(...FEATURES)
    .action(async (id: string, options: PlanOptions) =>
      (await import('../features/plan')).plan(id, options, output),
    );
}
