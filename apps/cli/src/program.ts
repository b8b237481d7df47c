import { Command } from 'commander';
import { addCommands } from './commands';
import { Output } from './output/output';

/** Builds the command line. Only the command that the arguments name is loaded in full. */
export async function createProgram(version: string, args: string[]) {
  const program = new Command('penstock')
    .description('Run business pipelines, and the platform that runs them.')
    .version(version, undefined, 'print the version of Penstock')
    .option('--json', 'print JSON, in the shapes of the REST API')
    .configureHelp({ showGlobalOptions: true })
    .exitOverride();
  const output = new Output(() => program.opts().json === true);
  await addCommands(program, output, args);
  return { program, output };
}

/** Loads every command, in the order of the help. */
export async function loadEveryCommand(): Promise<Command[]> {
  const commandsFor = async (...args: string[]) => (await createProgram('', args)).program.commands;
  const loaded: Command[] = [];
  for (const listed of await commandsFor()) {
    const commands = await commandsFor(listed.name());
    loaded.push(...commands.filter((command) => command.name() === listed.name()));
  }
  return loaded;
}
