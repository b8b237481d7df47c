import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import {
  DataFolder,
  identityOf,
  POSTGRES,
  requireInstallation,
  startPostgres,
} from '@penstock/local-stack';
import { eventually, type Stack } from '@penstock/test-harness';

// The commands of docs/guides/backups.md, on local stacks.

const run = promisify(execFile);

export const dataOf = (stack: Stack) => join(stack.folder, '.penstock');

async function runPostgres(program: string, ...args: string[]): Promise<void> {
  const { folder, env } = requireInstallation(POSTGRES);
  await run(join(folder, program), args, { env });
}

export async function dumpPostgres(stack: Stack, file: string): Promise<string> {
  await runPostgres('pg_dump', '--format=custom', `--file=${file}`, stack.dev.databaseUrl);
  return file;
}

async function archiveRestate(stack: Stack, file: string): Promise<string> {
  await run('tar', ['-czf', file, '-C', join(dataOf(stack), 'restate'), '.']);
  return file;
}

export async function copyStoppedRestate(stack: Stack, file: string): Promise<string> {
  stack.signal('restate', 'SIGTERM');
  await eventually(() => assert.equal(identityOf(stack.dev.pids.restate ?? 0), undefined));
  await archiveRestate(stack, file);
  await stack.revive('restate');
  return file;
}

/** The files as they are at one instant, which is what a snapshot of their volume holds. */
export async function copyFrozenRestate(stack: Stack, file: string): Promise<string> {
  stack.signal('restate', 'SIGSTOP');
  return archiveRestate(stack, file).finally(() => stack.signal('restate', 'SIGCONT'));
}

interface Backup {
  /** The stack whose keys were kept. */
  keysOf: Stack;
  postgres: string;
  restate?: string;
}

/** Fills a stack that has never run, and starts it. Its NATS stays empty. */
export async function restore(stack: Stack, { keysOf, postgres, restate }: Backup): Promise<Stack> {
  const folder = await DataFolder.claim(dataOf(stack));
  for (const file of ['credentials.json', 'restate-identity.pem']) {
    copyFileSync(join(dataOf(keysOf), file), folder.path(file));
  }
  const server = await startPostgres(folder);
  const options = ['--no-owner', '--no-privileges', '--single-transaction'];
  await runPostgres('pg_restore', ...options, `--dbname=${server.url}`, postgres).finally(() =>
    server.close(),
  );
  if (restate) {
    await run('mkdir', [folder.path('restate')]);
    await run('tar', ['-xzf', restate, '-C', folder.path('restate')]);
  }
  folder.close();
  return stack.start();
}
