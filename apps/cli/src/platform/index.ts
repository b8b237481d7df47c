import { ensureInstalled, NATS, POSTGRES, StackError } from '@penstock/local-stack';
import { ConfigError } from '@penstock/service-kit';
import { CliError, EXIT_FAILED } from '../failures';
import type { Output } from '../output/output';
import { runDev } from './dev';
import { runMigrations, runService } from './serve';

export const setup = explained(async (output: Output) => {
  for (const program of [POSTGRES, NATS]) ensureInstalled(program, (line) => output.lines([line]));
});
export const dev = explained(runDev);
export const serve = explained(runService);
export const migrateAll = explained(runMigrations);

/** What the user can mend is told without a stack trace. */
function explained<Args extends unknown[]>(command: (...args: Args) => Promise<void>) {
  return (...args: Args): Promise<void> =>
    command(...args).catch((error: unknown) => {
      if (error instanceof ConfigError) throw new CliError(error.message);
      if (error instanceof StackError) throw new CliError(error.message, EXIT_FAILED);
      // Such as a port that is taken, or a folder that cannot be written.
      if (error instanceof Error && 'syscall' in error) {
        throw new CliError(error.message, EXIT_FAILED);
      }
      throw error;
    });
}
