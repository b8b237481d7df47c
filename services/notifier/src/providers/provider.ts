import type { ContextRef, SurfaceDocument } from '@penstock/graph';
import type { Json } from '@penstock/json';
import type { Channel, Secrets } from '../channels/store';
import type { Span } from '../text/spans';
import type { Wire } from './wire';

export type Button =
  | { kind: 'url' | 'webApp'; text: string; url: string }
  | { kind: 'answer'; text: string; data: string; style: string };

/** What a delivery says, whatever its channel. Stored rows hold this shape. */
export interface Content {
  spans: Span[];
  buttons?: Button[][];
  /** Set if its sender cannot show buttons, so that their links are written below the text. */
  spellsOutButtons?: boolean;
  /** Its bytes are stored apart. */
  fileName?: string;
  /** Set if the file is a voice clip. */
  isVoice?: boolean;
  /** For a mail. The default is the text's first line. */
  subject?: string;
  /** The key of the delivery that a mail follows on from. */
  follows?: string;
  /** Lets its holder answer as one person, so the log never shows it. */
  privateLink?: string;
  /** Set if a reply to it is for the chat's agent. */
  about?: ContextRef[];
  /** Set on a widget's card that only one member reads: "member:<address>". */
  reader?: string;
  /** What it answers. */
  thread?: { id: string; messageId: string };
  /** For a webhook. The default type is `message`. */
  event?: { type: string; data: Json };
}

/** A channel that can be called. */
export interface Line {
  channel: Channel & Secrets;
  wire: Wire;
}

/** One part of a delivery. */
export interface Sending extends Line {
  /** The chat, the mailbox or the endpoint. */
  address: string;
  /** The same at each attempt. */
  key: string;
  /** The same at each attempt too, but different for each part. */
  partId: string;
  createdAt: Date;
  content: Content;
  /** Set if the part has one. In a chat, its only text is then a voice clip's caption. */
  file: { name: string; bytes: Buffer } | undefined;
  /** The provider's name for the part before. */
  after: string | undefined;
  /** Set if the part has been sent before, and is to be edited. */
  ref: string | undefined;
  traceHeaders: Record<string, string>;
}

export interface Provider {
  /** Gives the provider's name for what it has sent. `Fault.ofError` classifies what it throws. */
  send(sending: Sending): Promise<string>;
  /** Tries a channel's credentials before it is stored. Says who its bot is, if it has one. */
  greet(line: Line, callbackUrl: string): Promise<{ botId?: string; botName?: string }>;
}

export const isTelegramGroup = (chatId: string) => /^[-@]/.test(chatId);

export function addressOf(surface: SurfaceDocument): string {
  if (surface.kind === 'telegram') return surface.chatId;
  if (surface.kind === 'slack') return surface.channel;
  return surface.kind === 'email' ? surface.to : surface.endpoint;
}
