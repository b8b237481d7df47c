import { readAll, VariableService } from '@penstock/api';
import type { Command } from 'commander';
import type { Output } from '../output/output';
import { client } from '../server';

export function addVariableCommands(program: Command, output: Output): void {
  const variable = program.command('variable');

  variable
    .command('set <name> <value>')
    .description('create or replace a variable')
    .action(async (name: string, value: string) => {
      await client(VariableService).setVariable({ name, value });
      output.done({ name, value }, `Set ${name}.`);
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
      await client(VariableService).deleteVariable({ name });
      output.done({ deleted: name }, `Deleted ${name}.`);
    });
}
