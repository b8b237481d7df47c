import { EventEmitter, once } from 'node:events';
import { startFakeServer, type Received, type Reply } from './server';
import { isPlayable, readUpload } from './telegram-uploads';

// The limits are those of the Bot API's reference and its FAQ.
const LONGEST_TEXT = 4096;
const LONGEST_CAPTION = 1024;
const LONGEST_DATA_BYTES = 64;
const TAGS = /^(?:b|strong|i|em|u|ins|s|strike|del|tg-spoiler|a|code|pre|blockquote)$/;

interface Key {
  text: string;
  callback_data?: string;
  url?: string;
  web_app?: object;
}

interface Call {
  chat_id: string | number;
  message_id?: number;
  text: string;
  parse_mode?: string;
  reply_markup?: { inline_keyboard: Key[][] };
  reply_parameters?: { message_id: number };
}

export interface TelegramMessage {
  id: number;
  botId: string;
  chatId: string;
  html: string;
  text: string;
  keys: Key[];
  edits: number;
  isReply: boolean;
}

interface TelegramFile {
  chatId: string;
  name: string;
  bytes: Buffer;
  /** As it is shown, without its markup. */
  caption?: string;
  keys?: Key[];
}

const ok = (result: unknown): Reply => ({ body: { ok: true, result } });

function refusal(status: number, description: string, parameters?: object): Reply {
  return { status, body: { ok: false, error_code: status, description, parameters } };
}

const tooMany = (seconds: number) => refusal(429, 'Too Many Requests', { retry_after: seconds });

/** The Bot API on loopback, for any token that ends in `:good`. */
export class FakeTelegram {
  readonly messages: TelegramMessage[] = [];
  readonly documents: TelegramFile[] = [];
  /** The files that are shown as voice messages. */
  readonly voices: TelegramFile[] = [];
  /** The chats whose privacy settings forbid voice messages. */
  readonly voiceless = new Set<string>();
  /** What people were told when they pressed a button. */
  readonly toasts: string[] = [];
  /** Each call that broke a documented limit. */
  readonly violations: string[] = [];
  /** The chats that take nothing from a bot. The group -400 has become the supergroup -100400. */
  readonly blocked = new Set(['403']);
  url = '';
  host = '';
  close = async () => {};
  private readonly hooks = new Map<string, { url: string; secret_token: string }>();
  private readonly updates: { botId: string; update: { update_id: number } }[] = [];
  private readonly arrivals = new EventEmitter().setMaxListeners(0);
  private readonly calledAt = new Map<string, number[]>();
  private readonly floods = new Map<string, number>();
  private count = 0;

  async start(): Promise<this> {
    const server = await startFakeServer(async (request) => {
      const [, botId = '', method = ''] = /^\/bot(\d+):good\/(\w+)$/.exec(request.url) ?? [];
      if (method === 'sendDocument') return this.takeFile(botId, 'document', request);
      if (method === 'sendVoice') return this.takeFile(botId, 'voice', request);
      return botId ? this.answer(botId, method, request.body) : refusal(401, 'Unauthorized');
    });
    return Object.assign(this, { url: server.url, host: server.host, close: () => server.close() });
  }

  in(chatId: string | number): TelegramMessage[] {
    return this.messages.filter((message) => message.chatId === String(chatId));
  }

  /** Answers 429 for a chat, from now on for so long. */
  flood(chatId: string, seconds: number): void {
    this.floods.set(chatId, Date.now() + seconds * 1000);
  }

  press({ botId, keys }: TelegramMessage, label: string, userId: string, secret?: string) {
    const data = keys.find(({ text }) => text === label)?.callback_data;
    const query = { id: String(++this.count), from: { id: Number(userId) }, data };
    return this.deliver(botId, { callback_query: query }, secret);
  }

  /** `to` is the message that is replied to, or else only names the bot and the chat. */
  say(
    to: { botId: string; chatId: string; id?: number; topic?: number },
    text: string,
    userId: string,
    more: object = {},
  ) {
    const message = {
      message_id: ++this.count,
      from: { id: Number(userId) },
      chat: { id: Number(to.chatId) },
      text,
      // Outside a forum, a group's chain of replies has a thread's id too.
      message_thread_id: to.topic ?? to.id,
      is_topic_message: to.topic === undefined ? undefined : true,
      reply_to_message: to.id && { message_id: to.id },
      ...more,
    };
    return this.deliver(to.botId, { message });
  }

  /** Gives the webhook's status, or 0 for a bot that polls. */
  private async deliver(botId: string, content: object, secret?: string): Promise<number> {
    const update = { update_id: ++this.count, ...content };
    const hook = this.hooks.get(botId);
    if (!hook) {
      this.updates.push({ botId, update });
      this.arrivals.emit(botId);
      return 0;
    }
    const headers = { 'x-telegram-bot-api-secret-token': secret ?? hook.secret_token };
    return (await fetch(hook.url, { method: 'POST', headers, body: JSON.stringify(update) }))
      .status;
  }

  private async answer(botId: string, method: string, body: string): Promise<Reply> {
    const call = JSON.parse(body || '{}');
    if (method === 'sendMessage' || method === 'editMessageText') return this.write(botId, call);
    if (method === 'getMe') return ok({ id: Number(botId), is_bot: true, username: 'TheBot' });
    if (method === 'getUpdates') {
      if (this.hooks.has(botId)) return refusal(409, 'Conflict: a webhook is active');
      const due = () =>
        this.updates.flatMap(({ update, ...to }) =>
          to.botId === botId && update.update_id >= call.offset ? update : [],
        );
      if (due().length === 0) await once(this.arrivals, botId);
      return ok(due());
    }
    if (method === 'setWebhook' && call.url.includes('//localhost')) {
      return refusal(400, 'Bad Request: bad webhook: Failed to resolve host');
    }
    if (method === 'setWebhook') this.hooks.set(botId, call);
    if (method === 'deleteWebhook') this.hooks.delete(botId);
    if (method === 'answerCallbackQuery') this.toasts.push(call.text);
    return ok(true);
  }

  private async takeFile(botId: string, field: 'document' | 'voice', request: Received) {
    const upload = await readUpload(request, field);
    if (!upload) return refusal(400, `Bad Request: there is no ${field} in the request`);
    const { chatId, name, bytes, caption: html, isHtml, markup } = upload;
    const barrier = this.barrierTo(chatId);
    if (barrier) return barrier;
    if (field === 'voice' && this.voiceless.has(chatId)) {
      return refusal(400, 'Bad Request: VOICE_MESSAGES_FORBIDDEN');
    }
    const caption = isHtml ? textIn(html) : html;
    const keys: Key[] = markup ? JSON.parse(markup).inline_keyboard.flat() : [];
    const fault =
      (this.isTooFast(`${botId}/${chatId}`) && 'Too fast') ||
      (bytes.length === 0 && 'file must be non-empty') ||
      ((caption?.length ?? 0) > LONGEST_CAPTION && 'message caption is too long') ||
      (html !== '' && faultIn(caption, keys, chatId));
    if (fault || caption === undefined) {
      this.violations.push(`${fault}: ${name}`);
      return refusal(400, `Bad Request: ${fault}`);
    }
    // Telegram takes a clip in any other format too, and shows it as a file.
    const shown = field === 'voice' && isPlayable(bytes) ? this.voices : this.documents;
    shown.push({ chatId, name, bytes, ...(caption && { caption }), ...(markup && { keys }) });
    return ok({ message_id: ++this.count, chat: { id: Number(chatId) } });
  }

  /** The refusal that any call for a chat gets at present, if there is one. */
  private barrierTo(chatId: string): Reply | undefined {
    const waitMs = (this.floods.get(chatId) ?? 0) - Date.now();
    if (waitMs > 0) return tooMany(Math.ceil(waitMs / 1000));
    if (this.blocked.has(chatId)) return refusal(403, 'Forbidden: bot was blocked by the user');
    if (chatId !== '-400') return undefined;
    return refusal(400, 'Bad Request: group chat was upgraded', { migrate_to_chat_id: -100_400 });
  }

  private write(botId: string, call: Call): Reply {
    const chatId = String(call.chat_id);
    const barrier = this.barrierTo(chatId);
    if (barrier) return barrier;

    const text = call.parse_mode === 'HTML' ? textIn(call.text) : call.text;
    const keys = call.reply_markup?.inline_keyboard.flat() ?? [];
    // Telegram bears a short burst, such as an answer to a command.
    const isReply = call.reply_parameters !== undefined;
    const isFast = !isReply && this.isTooFast(`${botId}/${chatId}`);
    const fault = isFast ? 'Too fast' : faultIn(text, keys, chatId);
    if (fault || text === undefined) {
      this.violations.push(`${fault}: ${call.text.slice(0, 100)}`);
      return isFast ? tooMany(1) : refusal(400, `Bad Request: ${fault}`);
    }

    const shown = { html: call.text, text, keys };
    const edited = this.messages.find(({ id }) => id === call.message_id);
    if (edited?.html === call.text && JSON.stringify(edited.keys) === JSON.stringify(keys)) {
      return refusal(400, 'Bad Request: message is not modified');
    }
    if (edited) Object.assign(edited, shown, { edits: edited.edits + 1 });
    else this.messages.push({ id: ++this.count, botId, chatId, edits: 0, isReply, ...shown });
    return ok({ message_id: edited?.id ?? this.count, chat: { id: Number(chatId) } });
  }

  /** One call a second in a chat, and 20 a minute in a group. */
  private isTooFast(chat: string): boolean {
    const now = Date.now();
    const earlier = (this.calledAt.get(chat) ?? []).filter((at) => at > now - 60_000);
    this.calledAt.set(chat, [...earlier, now]);
    return now - (earlier.at(-1) ?? 0) < 1000 || (chat.includes('/-') && earlier.length >= 20);
  }
}

function faultIn(text: string | undefined, keys: Key[], chatId: string): string | false {
  if (text === undefined || !text.isWellFormed()) return "can't parse entities";
  if (text.trim() === '') return 'message text is empty';
  if (text.length > LONGEST_TEXT) return 'message is too long';
  const isLong = ({ callback_data: data = '' }: Key) =>
    Buffer.byteLength(data) > LONGEST_DATA_BYTES;
  if (keys.some(isLong)) return 'BUTTON_DATA_INVALID';
  if (keys.some(({ url }) => url?.includes('//localhost'))) return 'wrong HTTP URL';
  return chatId.startsWith('-') && keys.some((key) => key.web_app) && 'BUTTON_TYPE_INVALID';
}

/** What Telegram's HTML shows, or nothing if it is not well-formed. */
export function textIn(html: string): string | undefined {
  const open: string[] = [];
  let isSound = true;
  const bare = html.replace(/<(\/?)([\w-]+)(?: href="[^"]*")?>/g, (_, closes, name) => {
    isSound &&= TAGS.test(name) && (closes ? open.pop() === name : open.push(name) > 0);
    return '';
  });
  if (!isSound || open.length > 0 || /[<>]|&(?!(?:lt|gt|amp);)/.test(bare)) return undefined;
  return bare.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');
}
