import { StackError } from '@penstock/local-stack';
import { ConfigError } from '@penstock/service-kit/config/config';
import { CliError, EXIT_FAILED, isSystemError } from '../failures';

/** Wraps a command so that an error which the user can fix is printed without a stack trace. */
export function explained<Args extends unknown[]>(command: (...args: Args) => Promise<void>) {
  return (...args: Args): Promise<void> =>
    command(...args).catch((error: unknown) => {
      if (error instanceof ConfigError) throw new CliError(error.message);
      if (error instanceof StackError) throw new CliError(error.message, EXIT_FAILED);
      // Such as a port that is taken, or a folder that cannot be written.
      if (isSystemError(error)) throw new CliError(error.message, EXIT_FAILED);
      throw error;
    });
}
