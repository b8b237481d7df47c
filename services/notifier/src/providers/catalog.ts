import type { SurfaceDocument } from '@penstock/graph';
import { isTelegramGroup, type Provider } from './provider';

interface Traits {
  /** In UTF-16 units. */
  longestText: number;
  /** Set if a voice clip can carry a text, of up to so many UTF-16 units. */
  longestCaption?: number;
  canEdit: boolean;
  /** The rest between two calls for one chat. */
  paceMs(address: string): number;
  load(): Promise<Provider>;
}

/**
 * Each library is loaded when an organization first needs it. A Telegram user account has a bot's
 * limits and pace, and a sender of its own.
 */
export const PROVIDERS: Record<SurfaceDocument['kind'], Traits> = {
  telegram: {
    longestText: 4096,
    longestCaption: 1024,
    canEdit: true,
    // One message a second in a chat, and 20 a minute in a group.
    paceMs: (chatId) => (isTelegramGroup(chatId) ? 3000 : 1000),
    load: async () => (await import('./telegram')).telegram,
  },
  slack: {
    longestText: 3000,
    canEdit: true,
    // One message a second in a channel, and 50 edits a minute.
    paceMs: () => 1200,
    load: async () => (await import('./slack')).slack,
  },
  email: {
    longestText: Infinity,
    canEdit: false,
    paceMs: () => 0,
    load: async () => (await import('./mail')).mail,
  },
  webhook: {
    longestText: Infinity,
    canEdit: false,
    paceMs: () => 0,
    load: async () => (await import('./webhook')).webhook,
  },
};
