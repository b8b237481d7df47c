import { Option, type Command } from 'commander';
import type { DoctorOptions } from '../features/doctor';
import type { Output } from '../output/output';

export const FEATURES = [
  '--features <folder>',
  'where the code pipelines are',
  'features',
] as const;

export function addFeatureCommands(program: Command, output: Output): void {
  program
    .command('init')
    .description('start a features folder with a first pipeline, and give an editor its types')
    .option(...FEATURES)
    .action(async ({ features }: { features: string }) =>
      (await import('../features/init')).init(features, output),
    );

  program
    .command('doctor')
    .description('check a features folder before it is deployed; nothing is changed')
    .addOption(
      new Option('--check <check>', 'pipelines needs no server; replay also tries every live run')
        .choices(['pipelines', 'replay'])
        .default('pipelines'),
    )
    .option(...FEATURES)
    .action(async (options: DoctorOptions) =>
      (await import('../features/doctor')).doctor(options, output),
    );
}
