import type { Context, RestatePromise } from '@restatedev/restate-sdk';
import type { Surface } from './context';
import type { About } from './contexts';
import { hostOf, type Work } from './host';
import { jsonOf } from './values';

/**
 * A link below a message. In a Telegram group, and outside Telegram, a `webApp` is a plain link.
 */
export interface MessageButton {
  kind: 'url' | 'webApp';
  text: string;
  url: string;
}

export interface NotifyOptions {
  /** Up to 40,000 characters. It is split to fit its channel. */
  text: string;
  /** Use `plain` for whatever holds a user's text. */
  parseMode: 'plain' | 'markdown' | 'html';
  surface?: Surface | undefined;
  /** Without a `surface`: a Telegram chat, reached by the status surface's bot. */
  chatId?: string | number | undefined;
  /**
   * Without either: which of the run's surfaces, `owner` for the members with that role, or `status`
   * for the organization's status surface. The default is `ops`.
   */
  to?: 'ops' | 'invocation' | 'owner' | 'status' | undefined;
  /** In rows. */
  buttons?: MessageButton[][] | undefined;
  /**
   * Sent with the text. It can have up to 2 MiB. With `voice`, Telegram shows a clip in OGG/Opus,
   * MP3 or M4A as a voice message, and the text is its caption.
   */
  file?: { name: string; base64: string; voice?: boolean | undefined } | undefined;
  /** A reply to it goes to the chat's agent, with these contexts. */
  about?: About | undefined;
}

/** Its times are ISO 8601 instants. */
export type TelegramAccountStatus =
  | { status: 'ok' }
  | {
      status: 'limited';
      /** `PEER_FLOOD`, `FLOOD_WAIT` or `SPAMBOT`. A bot has only `FLOOD_WAIT`. */
      reason: string;
      since: string;
      /** Set if Telegram has said when the limit ends. */
      until?: string;
      /** When @SpamBot last answered. Until it has, and for a bot, this is `since`. */
      lastCheck: string;
      nextCheckAt: string;
    };

/** @internal */
export function sending(options: NotifyOptions): Work<{ deliveryId: string }> {
  return async (platform) => ({
    deliveryId: await platform.notify(jsonOf(options, 'The message')),
  });
}

/**
 * Queues a message, once. It does not wait for the delivery, which `penstock message list` shows.
 */
export function notify(
  ctx: Context,
  options: NotifyOptions,
): RestatePromise<{ deliveryId: string }> {
  return hostOf(ctx, 'notify').step('notify', sending(options));
}

/**
 * Says whether Telegram is limiting a user account or a bot. `account` is its id or its channel's
 * name, and one that is unknown is a `TerminalError`. The default is the status surface's.
 */
export function telegramAccountStatus(
  ctx: Context,
  account: string | number = '',
): RestatePromise<TelegramAccountStatus> {
  return hostOf(ctx, 'telegramAccountStatus').step('telegramAccountStatus', async (platform) =>
    JSON.parse(await platform.checkTelegram(String(account))),
  );
}
