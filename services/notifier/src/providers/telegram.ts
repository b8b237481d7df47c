import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { Api, GrammyError, HttpError, InputFile } from 'grammy';
import type { InlineKeyboardButton } from 'grammy/types';
import { htmlOf } from '../text/html';
import { Fault } from './fault';
import { isTelegramGroup, type Button, type Line, type Provider, type Sending } from './provider';
import { forbidsVoice, voiceTypeOf } from './voice';

export const UPDATE_TYPES = ['message', 'callback_query'] as const;

/** A group has become a supergroup, which has another id. */
class Moved extends Error {
  constructor(readonly chatId: string) {
    super(`The chat has moved to ${chatId}`);
  }
}

/** Calls the Bot API. `signal` is for a call that lasts. */
export async function callTelegram<T>(
  { channel, wire }: Line,
  call: (api: Api) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  // A call with a file comes as a stream.
  const fetch = async (
    url: string,
    init: { headers: Record<string, string>; body: string | Readable },
  ) => {
    const body = typeof init.body === 'string' ? init.body : await buffer(init.body);
    const headers = { 'content-type': init.headers['content-type'] ?? '' };
    return wire.post(channel.organizationId, url, { headers, body, signal });
  };
  try {
    return await call(new Api(channel.secret, { apiRoot: channel.url || undefined, fetch }));
  } catch (error) {
    if (!(error instanceof GrammyError)) {
      throw Fault.ofError(error instanceof HttpError ? error.error : error);
    }
    const { retry_after: seconds, migrate_to_chat_id: newId } = error.parameters;
    if (newId) throw new Moved(String(newId));
    const advice =
      error.method === 'setWebhook' ? '. To do without a webhook, receive by polling' : '';
    const message = `Telegram answered ${error.error_code}: ${error.description}${advice}`;
    throw Fault.ofStatus(error.error_code, message, seconds && seconds * 1000);
  }
}

export const telegram: Provider = {
  send: (sending) =>
    sendOrEdit(sending).catch((error: unknown) => {
      if (!(error instanceof Moved)) throw error;
      // What was sent to the old group cannot be edited in the new one.
      return sendOrEdit({ ...sending, address: error.chatId, ref: undefined });
    }),

  greet: (line, callbackUrl) =>
    callTelegram(line, async (api) => {
      const { receive, signingSecret } = line.channel;
      const { id, username } = await api.getMe();
      const hook = { secret_token: signingSecret, allowed_updates: UPDATE_TYPES };
      await (receive === 'webhook' ? api.setWebhook(callbackUrl, hook) : api.deleteWebhook());
      return { botId: String(id), botName: username };
    }),
};

async function sendOrEdit(sending: Sending): Promise<string> {
  const { address: chatId, content, ref, file } = sending;
  // A reply lands in the topic of what it answers.
  const answering = content.thread && {
    reply_parameters: {
      message_id: Number(content.thread.messageId),
      allow_sending_without_reply: true,
    },
  };
  const text = htmlOf(content.spans);
  const rows = (content.buttons ?? []).map((row) => row.map((each) => keyOf(each, chatId)));
  const markup = {
    parse_mode: 'HTML',
    // An edit without it takes the buttons away.
    ...(rows.length > 0 && { reply_markup: { inline_keyboard: rows } }),
  } as const;
  if (file) {
    const sent = await sendFile(sending, file, {
      ...answering,
      ...(text && { caption: text, ...markup }),
    });
    return `${sent.chat.id}/${sent.message_id}`;
  }

  const options = { ...markup, link_preview_options: { is_disabled: true } };
  if (!ref) {
    const sent = await callTelegram(sending, (api) =>
      api.sendMessage(chatId, text, { ...options, ...answering }),
    );
    return `${sent.chat.id}/${sent.message_id}`;
  }
  const [sentTo = '', messageId] = ref.split('/');
  await callTelegram(sending, (api) =>
    api.editMessageText(sentTo, Number(messageId), text, options),
  ).catch((error: Fault) => {
    // The attempt before this one got through.
    if (!error.message.includes('message is not modified')) throw error;
  });
  return ref;
}

/** A clip goes as a document if Telegram cannot play it, or if the chat takes no voice messages. */
async function sendFile(
  sending: Sending,
  { name, bytes }: NonNullable<Sending['file']>,
  options: Parameters<Api['sendVoice']>[2] & Parameters<Api['sendDocument']>[2],
) {
  const { address: chatId, content } = sending;
  const asDocument = () =>
    callTelegram(sending, (api) =>
      api.sendDocument(chatId, new InputFile(bytes, name), {
        ...options,
        // Telegram would otherwise see the clip for what it is, and refuse it again.
        ...(content.isVoice && { disable_content_type_detection: true }),
      }),
    );
  if (!content.isVoice || !voiceTypeOf(bytes)) return asDocument();
  return callTelegram(sending, (api) =>
    api.sendVoice(chatId, new InputFile(bytes, name), options),
  ).catch((error: Error) => {
    if (!forbidsVoice(error)) throw error;
    return asDocument();
  });
}

/** Telegram would refuse a whole message for a web app in a group or without https. */
function keyOf(button: Button, chatId: string): InlineKeyboardButton {
  const { text } = button;
  if (button.kind === 'answer') return { text, callback_data: button.data };
  const { url } = button;
  const isApp = button.kind === 'webApp' && url.startsWith('https:') && !isTelegramGroup(chatId);
  return isApp ? { text, web_app: { url } } : { text, url };
}
