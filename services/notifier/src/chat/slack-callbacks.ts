import { z } from 'zod';
import { jsonIn } from './callbacks';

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
      subtype: z.enum(['thread_broadcast', 'file_share']).optional(),
      bot_id: z.undefined().optional(),
      channel: z.string(),
      user: z.string(),
      ts: z.string().default(''),
      thread_ts: z.string().optional(),
      text: text.refine((typed) => typed !== ''),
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

/** What someone has done in Slack. Stored jobs hold this shape. */
export type SlackAction = Exclude<z.output<typeof callbackSchema>, { type: 'url_verification' }>;

/** An event is JSON, a command is a form, and a press is JSON inside a form. */
export function callbackIn(body: string) {
  if (body.startsWith('{')) return callbackSchema.safeParse(jsonIn(body)).data;
  const form = Object.fromEntries(new URLSearchParams(body));
  return callbackSchema.safeParse(form.payload ? jsonIn(form.payload) : form).data;
}

/** Slack wraps what looks like a link or an address, and escapes three characters. */
function unescaped(typed: string): string {
  return typed
    .replace(/<((?:https?|mailto|tel):[^|<>]*)(?:\|([^<>]*))?>/g, (_, url, label) =>
      linkAsTyped(url, label),
    )
    .replaceAll('&lt;', '<')
    .replaceAll('&gt;', '>')
    .replaceAll('&amp;', '&');
}

/** A label is what was typed, or a long link as Slack has shortened it, or words that hide a link. */
function linkAsTyped(url: string, label = url): string {
  if (!url.startsWith('http') || [url, url.replace(/^https?:\/\//, '')].includes(label)) {
    return label;
  }
  return label.includes('…') ? url : `${label} (${url})`;
}
