import { Fault } from '../providers/fault';

/** An error that Telegram has answered with. */
export interface TelegramError {
  code: number;
  /** Such as `PEER_FLOOD`. A number in it is written `%d`. */
  text: string;
  /** Set if Telegram has said how long to wait. */
  waitMs: number | undefined;
}

/** Reads mtcute's `RpcError` by its members, since its class is in an optional package. */
export function telegramErrorOf(error: unknown): TelegramError | undefined {
  const { code, text, seconds }: Record<string, unknown> = Object(error);
  if (typeof code !== 'number' || typeof text !== 'string') return undefined;
  // mtcute takes the number out only of the errors that it knows.
  const wait = Number(seconds ?? /_WAIT_(\d+)$/.exec(text)?.[1]);
  return { code, text: text.replace(/_\d+$/, '_%d'), waitMs: wait >= 0 ? wait * 1000 : undefined };
}

export function isAnswer(error: unknown, ...texts: string[]): boolean {
  return texts.includes(telegramErrorOf(error)?.text ?? '');
}

/** The limit on the whole account that an error stands for, if it is one. */
export function limitIn(error: unknown) {
  const { text, waitMs } = telegramErrorOf(error) ?? {};
  if (text === 'PEER_FLOOD') return { reason: 'PEER_FLOOD', waitMs: undefined } as const;
  const isWait = text === 'FLOOD_WAIT_%d' || text === 'FLOOD_PREMIUM_WAIT_%d';
  return isWait ? ({ reason: 'FLOOD_WAIT', waitMs: waitMs ?? 0 } as const) : undefined;
}

/** What becomes of a delivery after any other error. */
export function faultOf(error: unknown): Fault {
  const answer = telegramErrorOf(error);
  if (!answer) return Fault.ofError(error);
  const { code, text, waitMs } = answer;
  const message = `Telegram answered ${code}: ${text.replace('_%d', '')}`;
  // The message waits, so that it is not lost if someone signs the account in again.
  if (code === 401 || text === 'AUTH_KEY_DUPLICATED') {
    return Fault.retryable(`${message}. The account's session has ended, so sign it in again`);
  }
  // A group's slow mode holds up only that chat.
  if (waitMs !== undefined) return Fault.retryable(message, waitMs);
  return code >= 400 && code < 500 ? Fault.refusal(message) : Fault.retryable(message);
}
