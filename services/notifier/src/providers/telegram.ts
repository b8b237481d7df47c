import { Api, GrammyError, HttpError } from 'grammy';
import type { InlineKeyboardButton } from 'grammy/types';
import { htmlOf } from '../text/html';
import { Fault } from './fault';
import { isTelegramGroup, type Button, type Line, type Provider } from './provider';

export const UPDATE_TYPES = ['message', 'callback_query'] as const;

/** Calls the Bot API. `signal` is for a call that lasts. */
export async function callTelegram<T>(
  { channel, wire }: Line,
  call: (api: Api) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const headers = { 'content-type': 'application/json' };
  const fetch = (url: string, { body }: { body: string }) =>
    wire.post(channel.organizationId, url, { headers, body, signal });
  try {
    return await call(new Api(channel.secret, { apiRoot: channel.url || undefined, fetch }));
  } catch (error) {
    if (!(error instanceof GrammyError)) {
      throw Fault.ofError(error instanceof HttpError ? error.error : error);
    }
    const { retry_after: seconds } = error.parameters;
    const message = `Telegram answered ${error.error_code}: ${error.description}`;
    throw Fault.ofStatus(error.error_code, message, seconds && seconds * 1000);
  }
}

export const telegram: Provider = {
  async send(sending) {
    const { address: chatId, content, ref } = sending;
    const text = htmlOf(content.spans);
    const rows = (content.buttons ?? []).map((row) => row.map((each) => keyOf(each, chatId)));
    const options = {
      parse_mode: 'HTML',
      link_preview_options: { is_disabled: true },
      // An edit without it takes the buttons away.
      ...(rows.length > 0 && { reply_markup: { inline_keyboard: rows } }),
    } as const;

    if (!ref) {
      const sent = await callTelegram(sending, (api) => api.sendMessage(chatId, text, options));
      return `${sent.chat.id}/${sent.message_id}`;
    }
    const messageId = Number(ref.split('/')[1]);
    await callTelegram(sending, (api) =>
      api.editMessageText(chatId, messageId, text, options),
    ).catch((error: Fault) => {
      // The attempt before this one got through.
      if (!error.message.includes('message is not modified')) throw error;
    });
    return ref;
  },

  greet: (line, callbackUrl) =>
    callTelegram(line, async (api) => {
      const { receive, signingSecret } = line.channel;
      const { id } = await api.getMe();
      const hook = { secret_token: signingSecret, allowed_updates: UPDATE_TYPES };
      await (receive === 'webhook' ? api.setWebhook(callbackUrl, hook) : api.deleteWebhook());
      return String(id);
    }),
};

/** Telegram would refuse a whole message for a web app in a group, so there it is a link. */
function keyOf(button: Button, chatId: string): InlineKeyboardButton {
  const { text } = button;
  if (button.kind === 'answer') return { text, callback_data: button.data };
  const { url } = button;
  const isApp = button.kind === 'webApp' && !isTelegramGroup(chatId);
  return isApp ? { text, web_app: { url } } : { text, url };
}
