import { Code, ConnectError } from '@connectrpc/connect';
import type { FieldViolation } from '@penstock/api';
import { ApiError, invalid } from '@penstock/api/errors';
import { CommanderError } from 'commander';
import type { Output } from './output/output';

export const EXIT_FAILED = 1;
const EXIT_WRONG_CALL = 2;
export const EXIT_LIVE = 3;
export const EXIT_NOT_FOUND = 4;

const CODES = new Map([
  [EXIT_WRONG_CALL, Code.InvalidArgument],
  [EXIT_NOT_FOUND, Code.NotFound],
]);

/** A failure whose message is all that its user needs. */
export class CliError extends Error {
  constructor(
    message: string,
    readonly exitCode = EXIT_WRONG_CALL,
  ) {
    super(message);
  }
}

/** Files that fail their checks. */
export class FaultyFilesError extends Error {
  constructor(readonly violations: FieldViolation[]) {
    super('Nothing was changed.');
  }
}

/** Whether the operating system has refused something, such as opening a file or a port. */
export function isSystemError(error: unknown): error is Error {
  return error instanceof Error && 'syscall' in error;
}

const WRONG_CALLS = new Set([
  Code.InvalidArgument,
  Code.NotFound,
  Code.AlreadyExists,
  Code.Unauthenticated,
  Code.PermissionDenied,
]);

/** Tells the user what went wrong, and gives the exit code. */
export function reportFailure(error: unknown, output: Output): number {
  // Commander has already printed its help or its complaint.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT_WRONG_CALL;
  if (error instanceof CliError) {
    output.refusal(
      new ApiError(CODES.get(error.exitCode) ?? Code.FailedPrecondition, error.message),
    );
    return error.exitCode;
  }
  if (error instanceof FaultyFilesError) {
    output.refusal(invalid(error.violations));
    if (!output.isJson) output.complain(error.message);
    return EXIT_FAILED;
  }
  if (!(error instanceof ConnectError)) throw error;

  const refusal = ApiError.received(error);
  if (!refusal) {
    const message = `Could not call Penstock (${error.rawMessage}). Is it running?`;
    output.refusal(new ApiError(Code.Unavailable, message));
    return EXIT_FAILED;
  }
  output.refusal(refusal);
  const hasFailedTest = refusal.violations.some(({ path }) => /^tests\[\d+\]$/.test(path));
  return WRONG_CALLS.has(refusal.code) && !hasFailedTest ? EXIT_WRONG_CALL : EXIT_FAILED;
}
