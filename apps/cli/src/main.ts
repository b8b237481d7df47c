#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { addCommands } from './commands';
import { Output } from './output/output';

// Relative to the built command, in `dist/`.
const manifest = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));

const program = new Command('penstock')
  .description('Run business pipelines, and the platform that runs them.')
  .version(manifest.version)
  .option('--json', 'print JSON, in the shapes of the REST API')
  .configureHelp({ showGlobalOptions: true })
  .exitOverride();
const output = new Output(() => program.opts().json === true);
await addCommands(program, output, process.argv.slice(2));

// A reader such as `head` may stop early.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

try {
  await program.parseAsync();
} catch (error) {
  // Commander ends the help and the version so.
  const isDone = error instanceof CommanderError && error.exitCode === 0;
  if (!isDone) process.exitCode = (await import('./failures')).reportFailure(error, output);
}
