import { EgressDenied } from '@penstock/service-kit';
import { isRetryableStatus } from '@penstock/service-kit/egress/statuses';

const LONGEST_WAIT_MS = 86_400_000;

/** Why a provider has not taken something. Its message holds no credential. */
export class Fault extends Error {
  private constructor(
    message: string,
    readonly isRetryable: boolean,
    /** Set if the provider has said when to come back. */
    readonly waitMs?: number,
    /** The delivery is only to wait, and this does not count as an attempt. */
    readonly isPostponement = false,
  ) {
    super(message.slice(0, 500).toWellFormed().replaceAll('\0', ' '));
  }

  static refusal(message: string): Fault {
    return new Fault(message, false);
  }

  static retryable(message: string, waitMs?: number): Fault {
    const isAsked = waitMs !== undefined && waitMs >= 0;
    return new Fault(message, true, isAsked ? Math.min(waitMs, LONGEST_WAIT_MS) : undefined);
  }

  static postponement(message: string): Fault {
    return new Fault(message, true, undefined, true);
  }

  static ofStatus(status: number, message: string, waitMs?: number): Fault {
    return isRetryableStatus(status) ? Fault.retryable(message, waitMs) : Fault.refusal(message);
  }

  /** For whatever kept a call from being answered. */
  static ofError(error: unknown): Fault {
    if (error instanceof Fault) return error;
    if (error instanceof EgressDenied) return Fault.refusal(error.message);
    return Fault.retryable(error instanceof Error ? error.message : String(error));
  }
}
