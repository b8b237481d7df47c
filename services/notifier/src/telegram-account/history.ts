import type { tl } from '@mtcute/node';
import type { Connection } from './connection';

/** A chat's latest messages, newest first. With `minId`, only those after that one. */
export async function latestMessages(
  { client, library }: Connection,
  peer: tl.TypeInputPeer,
  minId = 0,
): Promise<tl.RawMessage[]> {
  const history = await client.call({
    _: 'messages.getHistory',
    peer,
    minId,
    limit: 50,
    offsetId: 0,
    offsetDate: 0,
    addOffset: 0,
    maxId: 0,
    hash: library.Long.ZERO,
  });
  return 'messages' in history ? history.messages.filter((each) => each._ === 'message') : [];
}

/** The id of the message that a send has made. */
export function sentId(result: tl.TypeUpdates): number | undefined {
  if (result._ === 'updateShortSentMessage') return result.id;
  const updates = 'updates' in result ? result.updates : [];
  return updates.find((each) => each._ === 'updateMessageID')?.id;
}
