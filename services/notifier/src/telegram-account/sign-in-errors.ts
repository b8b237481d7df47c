import { Code } from '@connectrpc/connect';
import { ApiError, failedPrecondition, invalidField } from '@penstock/api';
import { MissingPackage } from '@penstock/service-kit';
import { faultOf, telegramErrorOf } from './errors';

/** The field that each of Telegram's refusals is about, and what to do. */
const MISTAKES: Record<string, [field: string, message: string, reason?: string]> = {
  API_ID_INVALID: ['apiId', 'Telegram does not know this api_id with this api_hash.'],
  PHONE_NUMBER_INVALID: ['phone', 'Telegram says that this is not a phone number.'],
  PHONE_NUMBER_BANNED: ['phone', 'Telegram has banned this number.'],
  PHONE_CODE_INVALID: ['code', 'This is not the code that Telegram sent.', 'WRONG_CODE'],
  PHONE_CODE_EXPIRED: ['code', 'The code has expired. Start the sign-in again.'],
  PASSWORD_HASH_INVALID: [
    'password',
    "This is not the account's two-step password.",
    'WRONG_PASSWORD',
  ],
};

function mistakeIn(field: string, advice: string, reason?: string): ApiError {
  const { message, violations } = invalidField(field, advice);
  return new ApiError(Code.InvalidArgument, message, { reason, violations });
}

export function passwordNeeded(): ApiError {
  return mistakeIn(
    'password',
    'The account has a two-step password. Give that too.',
    'PASSWORD_NEEDED',
  );
}

/** What to tell someone whose sign-in has failed. */
export function signInError(error: unknown): ApiError {
  if (error instanceof ApiError) return error;
  if (error instanceof MissingPackage) return failedPrecondition(error.message);
  const { text = '', waitMs } = telegramErrorOf(error) ?? {};
  const mistake = MISTAKES[text];
  if (mistake) return mistakeIn(...mistake);
  const cause =
    waitMs === undefined
      ? faultOf(error).message.replace(/\.$/, '')
      : `Telegram allows the next attempt in ${waitMs / 1000} seconds`;
  return failedPrecondition(`The account was not signed in. ${cause}.`);
}
