import type { Context, RestatePromise } from '@restatedev/restate-sdk';
import { hostOf } from './host';
import { jsonOf } from './values';

/** A `.context.md` file, by its name. A keyed one is about an `entity`. */
export interface ContextRef {
  context: string;
  entity?: string | number | undefined;
}

/** An entity of the one keyed context in reach, or the contexts themselves. */
export type About =
  | string
  | number
  | ContextRef
  | readonly (string | ContextRef)[]
  | { reach?: readonly (string | ContextRef)[]; entity?: string | number };

export interface BindOptions extends ContextRef {
  /**
   * A Telegram chat's id or a Slack conversation's, bare or as in `tg:chat:-100123`. The default is
   * the run's own chat.
   */
  chat?: string | number | undefined;
  /** A Telegram topic's id, or a Slack thread's timestamp. Without one, it is the whole chat. */
  thread?: string | number | undefined;
  /** A bot's id, or its channel's name. Without one, it holds for any. */
  bot?: string | number | undefined;
}

/**
 * Pins a context to a chat or a thread, whose messages then go to the chat's agent with it. That
 * holds one entity for each context: the latest.
 */
export function bindContext(ctx: Context, options: BindOptions): RestatePromise<void> {
  return hostOf(ctx, 'bindContext').step('bindContext', (platform) =>
    platform.bindContext(jsonOf(options, 'The binding'), false),
  );
}

/** Unpins a context. With an `entity`, it does so only if that is the one. */
export function unbindContext(ctx: Context, options: BindOptions): RestatePromise<void> {
  return hostOf(ctx, 'unbindContext').step('unbindContext', (platform) =>
    platform.bindContext(jsonOf(options, 'The binding'), true),
  );
}
