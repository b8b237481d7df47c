import { closedObject, nameSchema, oneOf } from '@penstock/validation';
import { z } from 'zod';
import { chatIdSchema, surfaceSchema } from './surface';

// What a graph's node, a helper and an RPC can each say of a message.

const PARSE_MODES = ['plain', 'markdown', 'html'] as const;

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
  to: oneOf('surface', ['ops', 'invocation', 'owner', 'status']).optional(),
  buttons: z.array(z.array(button).min(1).max(8)).max(10).optional(),
  about: z.unknown().optional(),
};

const LARGEST_FILE_BYTES = 2 * 1024 * 1024;

const attachmentSchema = closedObject({
  name: z
    .string()
    .max(200)
    .regex(
      /^[^\p{C}/\\";]+$/u,
      'This must be a name such as report.csv, with no folder, quote or ";".',
    ),
  base64: z
    .string()
    .min(1)
    .max(4 * Math.ceil(LARGEST_FILE_BYTES / 3), {
      error: 'A file can have up to 2 MiB.',
      abort: true,
    })
    .regex(/^[\w+/-]*={0,2}$/, 'This is not base64.'),
  voice: z.boolean().optional(),
});

export const messageOptionsSchema = closedObject({
  ...messageShape,
  file: attachmentSchema.optional(),
});

export type MessageOptions = z.output<typeof messageOptionsSchema>;

/**
 * No escape of Markdown's works inside code. So these go through its parser as Unicode's
 * noncharacters, which are set aside for such use, and are put back afterwards.
 */
const MARKDOWN_SIGNS = '!"#&\'()*+-./:;<=>[\\]_`|~ \t\n';
const FIRST_NONCHARACTER = 0xfdd0;

/** Makes a value read as itself, wherever it lands in a message's markup. */
export function escapeFor(mode: ParseMode, text: string): string {
  if (mode === 'plain') return text;
  if (mode === 'html') return text.replace(/[&<>"']/g, (each) => `&#${each.charCodeAt(0)};`);
  return text.replace(/\r\n?/g, '\n').replace(/[^a-z\d]/gi, (each) => {
    const index = MARKDOWN_SIGNS.indexOf(each);
    return index === -1 ? each : String.fromCharCode(FIRST_NONCHARACTER + index);
  });
}

/** Undoes `escapeFor`, in text that has been through Markdown's parser. */
export function unescapeMarkdown(text: string): string {
  return text.replace(/[\ufdd0-\ufdef]/g, (each) =>
    MARKDOWN_SIGNS.charAt(each.charCodeAt(0) - FIRST_NONCHARACTER),
  );
}
