import { z } from 'zod';
import { closedObject, nameSchema, oneOf } from '../definition/schema-parts';
import { chatIdSchema, surfaceSchema } from './surface';

// What a graph's node, a helper and an RPC can each say of a message.

export const PARSE_MODES = ['plain', 'markdown', 'html'] as const;

export type ParseMode = (typeof PARSE_MODES)[number];

export const LONGEST_MESSAGE = 40_000;

const button = closedObject({
  kind: oneOf('kind of button', ['url', 'webApp']),
  text: nameSchema(75),
  url: z.url({ protocol: /^https?$/, error: 'This must be an http or https URL.' }).max(2000),
});

export const messageShape = {
  text: z.string().max(LONGEST_MESSAGE).regex(/\S/, 'This cannot be empty.'),
  parseMode: oneOf('parse mode', PARSE_MODES),
  surface: surfaceSchema.optional(),
  chatId: chatIdSchema.optional(),
  to: oneOf('surface', ['ops', 'invocation']).optional(),
  buttons: z.array(z.array(button).min(1).max(8)).max(10).optional(),
  about: z.unknown().optional(),
};

export const messageOptionsSchema = closedObject(messageShape);

export type MessageOptions = z.output<typeof messageOptionsSchema>;

/** Makes a value read as itself, wherever it lands in a message's markup. */
export function escapeFor(mode: ParseMode, text: string): string {
  if (mode === 'html') return text.replace(/[&<>"']/g, (each) => `&#${each.charCodeAt(0)};`);
  // Markdown takes a backslash before any ASCII punctuation.
  return mode === 'markdown' ? text.replace(/[!-/:-@[-`{-~]/g, '\\$&') : text;
}
