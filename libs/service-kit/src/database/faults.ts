import { ApiError, invalidField, unavailable } from '@penstock/api';
import {
  QueryRunnerAlreadyReleasedError,
  QueryRunnerProviderAlreadyReleasedError,
  TypeORMError,
} from 'typeorm';

/** SQLSTATEs of a lost connection, a conflict, a lack of resources, a shutdown or a failover. */
const RETRYABLE_SQLSTATE = /^(?:08...|40...|53...|57...|58...|55P03|25006|25P03)$/;
/** Such as ECONNREFUSED and EAI_AGAIN. */
const NETWORK_CODE = /^E(?!RR_)[A-Z_]{3,}$/;
/** The driver's own errors have no code. */
const RETRYABLE_MESSAGE = /connection terminated|timeout|not queryable|driver not connected/i;
/** TypeORM lets go of a connection that is lost between two queries, and says so at the next. */
const LOST_CONNECTION = [QueryRunnerAlreadyReleasedError, QueryRunnerProviderAlreadyReleasedError];

const NUL_IN_TEXT = '22021';

const DEADLOCK = '40P01';

/** Whether Postgres rolled a transaction back to let another go on. */
export function isDeadlock(error: unknown): boolean {
  return error instanceof Error && 'code' in error && error.code === DEADLOCK;
}

/** An error of a class of our own can quote anything, such as a user's text. */
function isTheDrivers(error: Error): boolean {
  return error.constructor === Error || error instanceof TypeORMError;
}

/** Tells an outage, which is worth trying again, from a fault of the caller's or of ours. */
export function classify(error: unknown): unknown {
  if (error instanceof ApiError) return error;
  if (!(error instanceof Error)) return error;
  const code = 'code' in error && typeof error.code === 'string' ? error.code : undefined;
  if (code === NUL_IN_TEXT) return invalidField('', 'A name or id cannot hold a NUL character.');
  const isRetryable =
    code === undefined
      ? (isTheDrivers(error) && RETRYABLE_MESSAGE.test(error.message)) ||
        LOST_CONNECTION.some((kind) => error instanceof kind)
      : RETRYABLE_SQLSTATE.test(code) || NETWORK_CODE.test(code);
  return isRetryable ? unavailable('The database did not answer.', error) : error;
}
