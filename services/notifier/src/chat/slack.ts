import type { HttpRoute, ServiceContext } from '@penstock/service-kit';
import { isSignedBySlack } from '@penstock/service-kit/auth/proofs';
import { bodyText } from '@penstock/service-kit/server/incoming';
import { z } from 'zod';
import type { Line } from '../providers/provider';
import { channelCalled, jsonIn, notTheProviders, type ChatDependencies } from './callbacks';

const text = z.string().transform((typed) => unescaped(typed).toWellFormed());

/** Anything else, such as a bot's own message, is passed over. */
const callbackSchema = z.union([
  z.object({ type: z.literal('url_verification'), challenge: z.string() }),
  z.object({
    type: z.literal('block_actions'),
    user: z.object({ id: z.string() }),
    channel: z.object({ id: z.string() }),
    actions: z.array(z.object({ value: z.string().optional() })),
  }),
  z.object({
    type: z.literal('event_callback'),
    event: z.object({
      type: z.literal('message'),
      subtype: z.literal('thread_broadcast').optional(),
      bot_id: z.undefined().optional(),
      channel: z.string(),
      user: z.string(),
      ts: z.string().default(''),
      thread_ts: z.string().optional(),
      text,
    }),
  }),
  z.object({
    type: z.undefined().optional(),
    command: z.string(),
    user_id: z.string(),
    channel_id: z.string(),
    trigger_id: z.string(),
    text,
  }),
]);

/** One URL for the app's interactivity, its events and its slash command. */
export function slackRoute({ clock }: ServiceContext, parts: ChatDependencies): HttpRoute {
  const { conversation, wire } = parts;
  return {
    method: 'POST',
    path: '/channels/slack/:id',
    async handleSigned(call) {
      const channel = await channelCalled(parts, call, 'slack');
      const body = await call.readBytes(channel.organizationId);
      const header = (name: string) => call.headers[name]?.toString() ?? '';
      if (!isSignedBySlack({ header, body, now: clock() }, channel.signingSecret)) {
        throw notTheProviders();
      }
      call.countFor(channel.organizationId);

      const callback = callbackSchema.safeParse(payloadIn(bodyText(body))).data;
      const speaker = (userId: string) => ({ channel, userId, trace: call.trace });
      if (callback?.type === 'url_verification') {
        return { status: 200, json: JSON.stringify({ challenge: callback.challenge }) };
      }
      if (callback?.type === 'block_actions') {
        const { user, actions } = callback;
        const said = await conversation.press(speaker(user.id), actions[0]?.value);
        whisper({ channel, wire }, { channel: callback.channel.id, user: user.id }, said);
      } else if (callback?.type === 'event_callback') {
        const { channel: chat, user, ts, thread_ts } = callback.event;
        const said = await conversation.handleMessage(speaker(user), {
          surface: slackSurfaceOf(chat, user),
          text: callback.event.text,
          thread: { id: thread_ts ?? ts, messageId: ts },
          repliesTo: thread_ts && `${chat}/${thread_ts}`,
        });
        whisper({ channel, wire }, { channel: chat, user, thread_ts }, said);
      } else if (callback) {
        const { user_id: user, channel_id: id, trigger_id: key } = callback;
        const chat = slackSurfaceOf(id, user);
        const said = await conversation.command(speaker(user), chat, key, callback.text);
        const { escapedForSlack } = await import('../providers/slack');
        if (said) return { status: 200, json: JSON.stringify({ text: escapedForSlack(said) }) };
      }
      return { status: 200 };
    },
  };
}

/** A direct message goes by its user, since the app cannot write between two other people. */
function slackSurfaceOf(conversation: string, user: string) {
  return { kind: 'slack', channel: conversation.startsWith('D') ? user : conversation } as const;
}

/** An event is JSON, a command is a form, and a press is JSON inside a form. */
function payloadIn(body: string): unknown {
  if (body.startsWith('{')) return jsonIn(body);
  const form = Object.fromEntries(new URLSearchParams(body));
  return form.payload ? jsonIn(form.payload) : form;
}

/** Slack wraps what looks like a link or an address, and escapes three characters. */
function unescaped(typed: string): string {
  return typed
    .replace(/<((?:https?|mailto|tel):[^|<>]*)(?:\|([^<>]*))?>/g, (_, url, shown) => shown ?? url)
    .replaceAll('&lt;', '<')
    .replaceAll('&gt;', '>')
    .replaceAll('&amp;', '&');
}

/** Only that user sees it. Slack wants its callback answered at once, so this is not waited for. */
function whisper(
  line: Line,
  to: { channel: string; user: string; thread_ts?: string },
  said: string | undefined,
): void {
  if (!said) return;
  import('../providers/slack')
    .then(({ callSlack, escapedForSlack }) =>
      callSlack(line, ({ chat }) => chat.postEphemeral({ ...to, text: escapedForSlack(said) })),
    )
    .catch(() => {});
}
