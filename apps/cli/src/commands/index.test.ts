import { Command } from 'commander';
import { addCommands } from '.';

async function commandsFor(...args) {
  const program = new Command();
  await addCommands(program, {}, args);
  return program.commands;
}

test('each command of the help is defined by the module that is loaded for it, and no other is', async () => {
  const names = (await commandsFor('--help')).map((command) => command.name());
  for (const name of names) {
    const commands = await commandsFor('--json', name);
    expect(commands.map((command) => command.name())).toEqual(names);
    const own = commands.find((command) => command.name() === name);
    expect([name, own.commands.length > 0 || typeof own['_actionHandler'] === 'function']).toEqual([
      name,
      true,
    ]);
  }
});
