import type { tl } from '@mtcute/node';
import { Fault } from '../providers/fault';
import type { Connection } from './connection';

/** Ten calls' worth. Reading many more would itself meet a FLOOD_WAIT. */
const MOST_DIALOGS = 1000;

/**
 * Finds the chat that an id or an @name stands for. An account can write to a chat only with its
 * access hash, which a stored session lacks. So an id is sought among the account's contacts and
 * its latest chats, and the connection then remembers it.
 */
export async function peerOf(
  { client, library }: Connection,
  address: string,
): Promise<tl.TypeInputPeer> {
  const resolve = (peer: string | number) =>
    client.resolvePeer(peer).catch((error: unknown) => {
      const isUnknown =
        error instanceof library.MtPeerNotFoundError || error instanceof library.MtArgumentError;
      throw isUnknown ? Fault.refusal(`Telegram has no user or chat ${address}`) : error;
    });
  if (address.startsWith('@')) return resolve(address);

  const id = Number(address);
  if (id === client.storage.self.getCached()?.userId) return { _: 'inputPeerSelf' };
  const known = await client.storage.peers.getById(id);
  if (known) return known;
  const contact = id > 0 && (await client.getContacts()).find((user) => user.id === id);
  if (contact) return contact.inputPeer;
  for await (const { peer } of client.iterDialogs({ archived: 'keep', limit: MOST_DIALOGS })) {
    if (peer.id === id) return peer.inputPeer;
  }
  throw Fault.refusal(
    `The account has no contact or recent chat with the id ${address}. Name the chat by its @username`,
  );
}
