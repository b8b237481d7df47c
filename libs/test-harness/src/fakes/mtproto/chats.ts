import { randomInt } from 'node:crypto';
import { Long, type tl } from '@mtcute/node';

export interface ChatOptions {
  username?: string;
  /** How the account knows it. Without this, it can be found only by its username. */
  knownAs?: 'contact' | 'dialog';
  isGroup?: boolean;
  forbidsVoice?: boolean;
  /** Each send to it meets PEER_FLOOD, whatever @SpamBot says of the account. */
  refusesAsSpam?: boolean;
}

export interface ChatMessage {
  id: number;
  isOutgoing: boolean;
  text: string;
  entities: tl.TypeMessageEntity[];
  edits: number;
  /** Set it to have Telegram refuse an edit, as it does after two days. */
  isOld?: boolean;
  file?: { name: string; bytes: Buffer; isVoice: boolean };
}

/** A user or a supergroup, with what an account has written to it. */
export class Chat {
  readonly bareId = randomInt(1e9, 1e10);
  readonly accessHash = new Long(randomInt(1, 2 ** 31), randomInt(1, 2 ** 31));
  readonly messages: ChatMessage[] = [];
  writtenAt = 0;

  constructor(readonly options: ChatOptions) {}

  /** As the Bot API and Penstock write it. */
  get id(): string {
    return String(this.options.isGroup ? -1e12 - this.bareId : this.bareId);
  }

  get texts(): string[] {
    return this.messages.map(({ text }) => text);
  }

  get peer(): tl.TypePeer {
    const { bareId } = this;
    return this.options.isGroup
      ? { _: 'peerChannel', channelId: bareId }
      : { _: 'peerUser', userId: bareId };
  }

  get user(): tl.RawUser {
    return {
      _: 'user',
      id: this.bareId,
      accessHash: this.accessHash,
      username: this.options.username,
    };
  }

  /** A peer with the wrong access hash names nothing. */
  isNamedBy(peer: tl.TypeInputPeer): boolean {
    if (peer._ !== (this.options.isGroup ? 'inputPeerChannel' : 'inputPeerUser')) return false;
    const id = 'userId' in peer ? peer.userId : peer.channelId;
    return id === this.bareId && peer.accessHash.eq(this.accessHash);
  }

  /** Newest first. */
  historyAfter(minId: number): tl.RawMessage[] {
    return this.messages
      .filter(({ id }) => id > minId)
      .map(({ id, isOutgoing: out, text: message }) => ({
        _: 'message' as const,
        id,
        out,
        peerId: this.peer,
        date: 1,
        message,
      }))
      .toReversed();
  }
}

/** The lists that come with any answer that names some chats. */
export function describing(all: Chat[]): { users: tl.RawUser[]; chats: tl.RawChannel[] } {
  return {
    users: all.filter(({ options }) => !options.isGroup).map(({ user }) => user),
    chats: all
      .filter(({ options }) => options.isGroup)
      .map(({ bareId: id, accessHash }) => ({
        _: 'channel',
        megagroup: true,
        id,
        accessHash,
        title: 'A group',
        photo: { _: 'chatPhotoEmpty' },
        date: 1,
      })),
  };
}

export function dialogOf({ peer }: Chat): tl.RawDialog {
  return {
    _: 'dialog',
    peer,
    topMessage: 0,
    readInboxMaxId: 0,
    readOutboxMaxId: 0,
    unreadCount: 0,
    unreadMentionsCount: 0,
    unreadReactionsCount: 0,
    unreadPollVotesCount: 0,
    notifySettings: { _: 'peerNotifySettings' },
  };
}
