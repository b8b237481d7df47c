import type { Reach } from '../channels/store';
import { botOf } from '../deliveries/routing';

/** All that Telegram passes on from a deep link. */
const PAYLOAD = /^[\w-]{1,64}$/;

/** The link that starts a pipeline through the usual bot. A key that does not fit gives way to the id. */
export function startLinkOf(reach: Reach, { id, key }: { id: string; key: string }): string {
  const bot = [botOf(reach, undefined), ...reach.channels].find(
    (each) => each?.kind === 'telegram',
  );
  return bot?.botName ? `https://t.me/${bot.botName}?start=${PAYLOAD.test(key) ? key : id}` : '';
}
