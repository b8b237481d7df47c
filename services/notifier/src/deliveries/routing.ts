import type { Member } from '@penstock/api';
import type { SurfaceDocument } from '@penstock/graph';
import type { Channel, Reach } from '../channels/store';
import { addressOf } from '../providers/provider';

/** A surface, and the channel that reaches it. */
export interface Route {
  surface: SurfaceDocument;
  channel: Channel;
  /** The same for each way to write the same place. */
  destination: string;
}

/** Stands in for a route where there is none. The delivery is then only logged. */
export interface NoRoute {
  surface: SurfaceDocument | undefined;
  /** Why there is none, if there is more to say than that no channel reaches the surface. */
  obstacle?: string;
  channel?: undefined;
  destination?: undefined;
}

/**
 * The Telegram bot or user account with a name or an id. The default is the status surface's, or
 * else the first bot, or else the first account.
 */
export function botOf({ channels, statusSurface }: Reach, named: string | undefined) {
  const wanted = named || (statusSurface?.kind === 'telegram' ? statusSurface.botId : undefined);
  const fitting = channels.filter(({ name, botId }) => !wanted || [name, botId].includes(wanted));
  return (
    fitting.find(({ kind }) => kind === 'telegram') ??
    fitting.find(({ kind }) => kind === 'telegram-account')
  );
}

export function routeOf(reach: Reach, surface: SurfaceDocument): Route | undefined {
  const address = addressOf(surface);
  const isHook = surface.kind === 'webhook';
  const channel =
    surface.kind === 'telegram'
      ? botOf(reach, surface.botId)
      : reach.channels.find(
          ({ kind, name, url }) =>
            kind === surface.kind && (!isHook || [name, url].includes(address)),
        );
  return channel && { surface, channel, destination: `${channel.id}/${isHook ? '' : address}` };
}

/** Each place once, without those that no channel reaches. */
export function routesOf(reach: Reach, surfaces: (SurfaceDocument | undefined)[]): Route[] {
  const routes = surfaces.flatMap((surface) => (surface && routeOf(reach, surface)) ?? []);
  return [...new Map(routes.map((route) => [route.destination, route])).values()];
}

/** A member's mailbox, and the chats that are linked to them. */
export function addressesOf(member: Member | undefined): SurfaceDocument[] {
  if (!member) return [];
  const { email: to, slackUserId: channel, telegramUserId: chatId } = member;
  return [
    { kind: 'email', to },
    ...(channel ? [{ kind: 'slack', channel } as const] : []),
    ...(chatId ? [{ kind: 'telegram', chatId } as const] : []),
  ];
}
