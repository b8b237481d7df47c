import type { Command } from 'commander';
import type { Output } from '../output/output';

export function addResealCommand(program: Command, output: Output): void {
  program
    .command('reseal')
    .option('--check', 'only count the secrets under each key')
    .action(async (options: { check?: boolean }) =>
      (await import('../platform/reseal')).reseal(options, output),
    );
}
