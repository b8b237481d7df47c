import { Code, ConnectError } from '@connectrpc/connect';
import { BadRequestSchema, ErrorInfoSchema } from './gen/error_details_pb';

export interface FieldViolation {
  path: string;
  message: string;
}

const DOMAIN = 'penstock';

/** The `ErrorInfo` reason that tells a 413 from a 429. */
export const PAYLOAD_TOO_LARGE = 'PAYLOAD_TOO_LARGE';

/** The `ErrorInfo` reason of a call that a busy replica has refused. Nothing of it was done. */
export const OVERLOADED = 'OVERLOADED';

/**
 * An error that is meant for the caller. It carries `ErrorInfo` and, for bad fields, `BadRequest`.
 */
export class ApiError extends Error {
  readonly reason: string;
  readonly violations: FieldViolation[];

  constructor(
    readonly code: Code,
    message: string,
    options: { reason?: string; violations?: FieldViolation[]; cause?: unknown } = {},
  ) {
    super(message, { cause: options.cause });
    this.reason = options.reason ?? codeName(code);
    this.violations = options.violations ?? [];
  }

  /** Reads an error that a Penstock service sent. One from the transport gives `undefined`. */
  static received(error: ConnectError): ApiError | undefined {
    const info = error.findDetails(ErrorInfoSchema).find(({ domain }) => domain === DOMAIN);
    if (!info) return undefined;
    const violations = error
      .findDetails(BadRequestSchema)
      .flatMap(({ fieldViolations }) => fieldViolations)
      .map(({ field, description }) => ({ path: field, message: description }));
    return new ApiError(error.code, error.rawMessage, { reason: info.reason, violations });
  }

  toConnectError(violations = this.violations): ConnectError {
    const info = { desc: ErrorInfoSchema, value: { domain: DOMAIN, reason: this.reason } };
    const fieldViolations = violations.map(({ path, message }) => ({
      field: path.toWellFormed(),
      description: message.toWellFormed(),
    }));
    const badRequest = { desc: BadRequestSchema, value: { fieldViolations } };
    const details = violations.length > 0 ? [info, badRequest] : [info];
    return new ConnectError(this.message.toWellFormed(), this.code, undefined, details);
  }

  /** The REST shape. */
  toDocument() {
    return { code: codeName(this.code), message: this.message, violations: this.violations };
  }
}

/** `Code.NotFound` is "NOT_FOUND". */
function codeName(code: Code): string {
  if (code === Code.Canceled) return 'CANCELLED';
  return Code[code].replace(/\B[A-Z]/g, '_$&').toUpperCase();
}

const VIOLATIONS_IN_MESSAGE = 3;
const LONGEST_QUOTE = 400;

export function invalid(violations: FieldViolation[]): ApiError {
  const shown = violations
    .slice(0, VIOLATIONS_IN_MESSAGE)
    .map(({ path, message }) => (path ? `${path}: ${message}` : message).slice(0, LONGEST_QUOTE));
  const others = violations.length - shown.length;
  if (others > 0) shown.push(`(And ${others} more.)`);
  return new ApiError(Code.InvalidArgument, shown.join(' '), { violations });
}

export function invalidField(path: string, message: string): ApiError {
  return invalid([{ path, message }]);
}

export function notFound(what: string, name: string | number): ApiError {
  const quoted = JSON.stringify(String(name).slice(0, LONGEST_QUOTE));
  return new ApiError(Code.NotFound, `There is no ${what} ${quoted}.`);
}

export function alreadyExists(what: string, name: string): ApiError {
  return new ApiError(Code.AlreadyExists, `The ${what} "${name}" is already in use.`);
}

/** The call is sound, but what it names is in no state for it. */
export function failedPrecondition(message: string): ApiError {
  return new ApiError(Code.FailedPrecondition, message);
}

export function permissionDenied(message: string): ApiError {
  return new ApiError(Code.PermissionDenied, message);
}

export function isNotFound(error: unknown): boolean {
  return error instanceof ApiError && error.code === Code.NotFound;
}

/** A retryable error: the same call may work later. */
export function unavailable(message: string, cause?: unknown): ApiError {
  return new ApiError(Code.Unavailable, `${message} Try again.`, { cause });
}

export function isUnavailable(error: unknown): error is ApiError {
  return error instanceof ApiError && error.code === Code.Unavailable;
}
