import type { HttpRoute, Trace } from '@penstock/service-kit';
import { isAmong } from '@penstock/service-kit/auth/proofs';
import { bodyText } from '@penstock/service-kit/server/incoming';
import { z } from 'zod';
import type { Line } from '../providers/provider';
import { shortened } from '../text/spans';
import { channelCalled, jsonIn, unverifiedCallback, type ChatDependencies } from './callbacks';
import type { Conversation } from './conversation';

const id = z.number().transform(String);

/** Anything else, such as a sticker, is passed over. */
const updateSchema = z.object({
  callback_query: z
    .object({ id: z.string(), from: z.object({ id }), data: z.string().optional() })
    .optional(),
  message: z
    .object({
      message_id: z.number(),
      message_thread_id: id.optional(),
      is_topic_message: z.boolean().optional(),
      from: z.object({ id }),
      /** Set for an anonymous administrator or a channel, all of whom share one `from`. */
      sender_chat: z.object({}).optional(),
      chat: z.object({ id }),
      text: z.string().optional(),
      caption: z.string().optional(),
      reply_to_message: z.object({ message_id: z.number() }).optional(),
    })
    .optional(),
});

export function telegramRoute(deps: ChatDependencies): HttpRoute {
  return {
    method: 'POST',
    path: '/channels/telegram/:id',
    async handleSigned(call) {
      const channel = await channelCalled(deps, call, 'telegram');
      const proof = String(call.headers['x-telegram-bot-api-secret-token']);
      if (!isAmong(channel.signingSecret, [proof])) throw unverifiedCallback();
      call.countFor(channel.organizationId);
      const update = jsonIn(bodyText(await call.readBytes(channel.organizationId)));
      await handleUpdate(deps.conversation, { channel, wire: deps.wire }, update, call.trace);
      return { status: 200 };
    },
  };
}

/**
 * An update can come twice. What is said back is no delivery, and is not sent again if it fails.
 */
export async function handleUpdate(
  conversation: Conversation,
  line: Line,
  update: unknown,
  trace: Trace,
) {
  const { callback_query: press, message } = updateSchema.safeParse(update).data ?? {};
  const { callTelegram } = await import('../providers/telegram');
  const { channel } = line;

  if (press) {
    const said = await conversation.press({ channel, userId: press.from.id, trace }, press.data);
    const text = said && shortened(said, 200);
    const answer = { text, show_alert: !said?.startsWith('Recorded') };
    callTelegram(line, (api) => api.answerCallbackQuery(press.id, answer)).catch(() => {});
  }
  const text = (message?.text ?? message?.caption)?.toWellFormed();
  if (!message || !text) return;

  const { message_id: messageId, chat, reply_to_message: replied } = message;
  const speaker = { channel, userId: message.sender_chat ? '' : message.from.id, trace };
  const surface = { kind: 'telegram', chatId: chat.id, botId: channel.name } as const;
  // In a group, a command is written /run@thebot, and may be meant for another.
  const [, verb, bot, rest = ''] = /^\/(run|id|start|help)(?:@(\w+))?(\s[^]*|$)/.exec(text) ?? [];
  if (bot && bot.toLowerCase() !== channel.botName?.toLowerCase()) return;
  const { message_thread_id: chain = '', is_topic_message: isInTopic } = message;
  const remark = {
    surface,
    text,
    thread: { id: replied && !isInTopic ? '' : chain, messageId: String(messageId) },
    chain,
    repliesTo: replied && `${chat.id}/${replied.message_id}`,
  };
  // A deep link sends its payload after /start.
  const command = verb === 'start' && rest.trim() ? `run${rest}` : `${verb}${rest}`;
  const said = verb
    ? await conversation.command(speaker, surface, `${chat.id}/${messageId}`, command)
    : await conversation.handleMessage(speaker, remark);
  if (!said) return;
  const options = {
    reply_parameters: { message_id: messageId, allow_sending_without_reply: true },
  };
  callTelegram(line, (api) => api.sendMessage(chat.id, said, options)).catch(() => {});
}
