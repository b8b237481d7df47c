import { readAll, VariableService } from '@penstock/api';
import type { Command } from 'commander';
import type { Output } from '../output/output';
import { printChanged } from '../output/pipeline';
import { client } from '../server';

export function addVariableCommands(program: Command, output: Output): void {
  const variable = program.command('variable');

  variable
    .command('set <name> <value>')
    .description('create or replace a variable')
    .action(async (name: string, value: string) => {
      const answer = await client(VariableService).setVariable({ name, value });
      printChanged(output, answer, { name, value }, `Set ${name}.`);
    });

  variable
    .command('list')
    .description('list variables')
    .action(async () => {
      const variables = await readAll(
        client(VariableService).listVariables,
        (page) => page.variables,
      );
      output.list(
        variables.map(({ name, value }) => ({ name, value })),
        { name: ({ name }) => name, value: ({ value }) => value },
        'There are no variables.',
      );
    });

  variable
    .command('delete <name>')
    .description('delete a variable')
    .action(async (name: string) => {
      const answer = await client(VariableService).deleteVariable({ name });
      printChanged(output, answer, { deleted: name }, `Deleted ${name}.`);
    });
}
