#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { CommanderError } from 'commander';
import { createProgram } from './program';

// Relative to the built command, in `dist/`.
const manifest = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));

const { program, output } = await createProgram(manifest.version, process.argv.slice(2));

// A reader such as `head` may stop early.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

try {
  await program.parseAsync();
} catch (error) {
  // Commander also throws after it has printed the help or the version.
  const isDone = error instanceof CommanderError && error.exitCode === 0;
  if (!isDone) process.exitCode = (await import('./failures')).reportFailure(error, output);
}
