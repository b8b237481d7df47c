import { loadEveryCommand } from '@penstock/cli/program';
import { Help, type Argument, type Command, type Option } from 'commander';
import { code, codeBlock, link, oneOf, page, prose, table } from './markdown';

const INTRODUCTION = `The \`penstock\` command runs the platform and administers it. This page lists every command, with the same text as its \`--help\`.
In a clone of the repository, \`npm run ready\` builds the command and \`npx penstock\` runs it.

The command calls the server in \`PENSTOCK_URL\`, with the API key or OIDC token in \`PENSTOCK_API_KEY\`. If that URL is not set, it calls the
[local stack](local-stack.md) of the current folder. It finds the local stack's keys by itself, and uses the operator's key there for what only the operator may do.

- With \`--json\`, a command prints JSON in the shapes of the REST API, and a list is an array. Errors go to standard error.
- Where an argument is JSON, give the text itself, \`@file\` to read a file, or \`-\` to read standard input.
- The exit code is 0 for success, and 2 if the call itself is wrong. It is 1 if the run or the check failed, or if the server cannot be reached.`;

const help = new Help();

export async function commandsPage(): Promise<string> {
  const commands = await loadEveryCommand();
  const overview = commands.map((command) => [
    link(code(command.name()), `#penstock-${command.name()}`),
    sentence(command.description()),
  ]);
  return page("the command's own help", [
    '# Commands',
    INTRODUCTION,
    table(['Command', 'What it does'], overview),
    ...commands.flatMap((command) => sectionOf(command, '##')),
  ]);
}

function sectionOf(command: Command, level: string): string[] {
  const heading = [`${level} ${fullName(command)}`, sentence(command.description())];
  if (command.commands.length > 0) {
    return [...heading, ...command.commands.flatMap((each) => sectionOf(each, `${level}#`))];
  }

  const rows = [
    ...command.registeredArguments.map((argument) => [code(argument.name()), meaningOf(argument)]),
    ...command.options
      .filter(({ hidden }) => !hidden)
      .map((option) => [code(option.flags), meaningOf(option)]),
  ].filter(([, meaning]) => meaning);
  return [
    ...heading,
    codeBlock('text', help.commandUsage(command)),
    rows.length > 0 ? table(['Argument or option', 'Meaning'], rows) : '',
  ];
}

function fullName(command: Command): string {
  return command.parent ? `${fullName(command.parent)} ${command.name()}` : command.name();
}

function meaningOf(given: Argument | Option): string {
  const { description, argChoices, defaultValue } = given;
  return [
    description && sentence(description),
    argChoices && oneOf(argChoices),
    defaultValue !== undefined && `The default is ${code(String(defaultValue))}.`,
    'mandatory' in given && given.mandatory && 'It is required.',
  ]
    .filter(Boolean)
    .join(' ');
}

/** The help has no capital at the start of a line, and no full stop at its end. */
function sentence(text: string): string {
  return prose(`${text.charAt(0).toUpperCase()}${text.slice(1)}.`);
}
