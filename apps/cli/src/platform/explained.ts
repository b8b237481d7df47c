import { StackError } from '@penstock/local-stack';
import { ConfigError } from '@penstock/service-kit/config/config';
import { CliError, EXIT_FAILED } from '../failures';

/** What the user can mend is told without a stack trace. */
export function explained<Args extends unknown[]>(command: (...args: Args) => Promise<void>) {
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
