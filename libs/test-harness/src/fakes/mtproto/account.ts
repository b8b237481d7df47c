import { randomInt } from 'node:crypto';
import type { tl } from '@mtcute/node';
import { Chat, describing, dialogOf, type ChatMessage, type ChatOptions } from './chats';
import { RpcRefusal } from './data-center';

const FREE = 'Good news, no limits are currently applied to your account. You’re free as a bird!';
const PART_BYTES = 512 * 1024;

type Send = tl.messages.RawSendMessageRequest | tl.messages.RawSendMediaRequest;

/** One user account, and what Telegram does with the calls of its sessions. */
export class FakeAccount {
  readonly phone = `+1555${randomInt(1e6, 1e7)}`;
  readonly code = String(randomInt(1e4, 1e5));
  readonly self = new Chat({ username: `user${randomInt(1e6)}` });
  /** Each send that was refused for a limit, by its error. */
  readonly refusals: string[] = [];
  readonly spamBot = new Chat({ username: 'SpamBot' });
  /** While this is set, it is @SpamBot's answer, and any other send meets PEER_FLOOD. */
  spamReport: string | undefined;
  /** So many of the next sends take effect, and yet are answered with a server's error. */
  repliesToLose = 0;
  private readonly chats = [this.spamBot];
  private readonly randomIds = new Set<string>();
  private readonly uploads = new Map<string, Uint8Array[]>();
  private floodUntil = 0;
  private count = 0;

  constructor(
    readonly password: string | undefined,
    private readonly onViolation: (what: string) => void,
  ) {}

  addChat(options: ChatOptions): Chat {
    const chat = new Chat(options);
    this.chats.push(chat);
    return chat;
  }

  /** Limits the account for spam, until `spamReport` is cleared. */
  limit(until = '29 Oct 2099, 11:44 UTC'): void {
    this.spamReport = `I’m afraid some Telegram users found your messages annoying. Your account is now limited until ${until}.`;
  }

  /** Answers FLOOD_WAIT to each send but those to @SpamBot, from now on for so long. */
  flood(seconds: number): void {
    this.floodUntil = Date.now() + seconds * 1000;
  }

  answer(call: tl.RpcMethod): tl.TlObject | true {
    const known = (how: string) => this.chats.filter(({ options }) => options.knownAs === how);
    switch (call._) {
      case 'contacts.resolveUsername': {
        const wanted = call.username.toLowerCase();
        const chat = this.chats.find(({ options }) => options.username?.toLowerCase() === wanted);
        if (!chat) throw new RpcRefusal(400, 'USERNAME_NOT_OCCUPIED');
        return { _: 'contacts.resolvedPeer', peer: chat.peer, ...describing([chat]) };
      }
      case 'contacts.getContacts': {
        const { users } = describing(known('contact'));
        const contacts = users.map(({ id }) => ({
          _: 'contact' as const,
          userId: id,
          mutual: true,
        }));
        return { _: 'contacts.contacts', contacts, savedCount: 0, users };
      }
      case 'messages.getDialogs': {
        const start = known('dialog').findIndex((chat) => chat.isNamedBy(call.offsetPeer)) + 1;
        const page = known('dialog').slice(start, start + Math.min(call.limit, 100));
        return {
          _: 'messages.dialogs',
          dialogs: page.map(dialogOf),
          messages: [],
          ...describing(page),
        };
      }
      case 'messages.getHistory': {
        const chat = this.chatOf(call.peer);
        const messages = chat.historyAfter(call.minId).slice(0, call.limit);
        return { _: 'messages.messages', messages, topics: [], ...describing([chat]) };
      }
      case 'upload.saveFilePart': {
        const parts = this.uploads.get(call.fileId.toString()) ?? [];
        parts[call.filePart] = call.bytes;
        this.uploads.set(call.fileId.toString(), parts);
        return true;
      }
      case 'messages.sendMessage':
      case 'messages.sendMedia':
        return this.repliesToLose > 0 ? this.sendAndLoseReply(call) : this.send(call);
      case 'messages.editMessage':
        return this.edit(call);
      default:
        throw new Error(`The fake does not know ${call._}`);
    }
  }

  private sendAndLoseReply(call: Send): never {
    this.repliesToLose--;
    if (!this.randomIds.has(call.randomId.toString())) this.send(call);
    throw new RpcRefusal(500, 'RPC_CALL_FAIL');
  }

  private send(call: Send): tl.TypeUpdates {
    const chat = this.chatOf(call.peer);
    const { randomId } = call;
    if (this.randomIds.has(randomId.toString())) throw new RpcRefusal(500, 'RANDOM_ID_DUPLICATE');
    if (chat !== this.spamBot) this.requireUnlimited(chat);
    const file = call._ === 'messages.sendMedia' ? this.fileIn(call.media) : undefined;
    if (file?.isVoice && chat.options.forbidsVoice) {
      throw new RpcRefusal(400, 'VOICE_MESSAGES_FORBIDDEN');
    }
    const shown = this.checked(chat, call, file ? 'caption' : 'text');
    const id = ++this.count;
    this.randomIds.add(randomId.toString());
    chat.messages.push({ id, isOutgoing: true, edits: 0, ...shown, ...(file && { file }) });
    if (chat === this.spamBot) {
      const text = this.spamReport ?? FREE;
      chat.messages.push({ id: ++this.count, isOutgoing: false, edits: 0, text, entities: [] });
    }
    if (file || chat.options.isGroup) return updatesOf([{ _: 'updateMessageID', id, randomId }]);
    return { _: 'updateShortSentMessage', out: true, id, pts: id, ptsCount: 1, date: 1 };
  }

  private edit(call: tl.messages.RawEditMessageRequest): tl.TypeUpdates {
    const chat = this.chatOf(call.peer);
    const message = chat.messages.find(({ id }) => id === call.id);
    if (!message) throw new RpcRefusal(400, 'MESSAGE_ID_INVALID');
    if (message.isOld) throw new RpcRefusal(400, 'MESSAGE_EDIT_TIME_EXPIRED');
    if (message.text === call.message) throw new RpcRefusal(400, 'MESSAGE_NOT_MODIFIED');
    Object.assign(message, this.checked(chat, call, 'text'), { edits: message.edits + 1 });
    return updatesOf([]);
  }

  private requireUnlimited({ options }: Chat): void {
    const seconds = Math.ceil((this.floodUntil - Date.now()) / 1000);
    if (seconds <= 0 && !this.spamReport && !options.refusesAsSpam) return;
    this.refusals.push(seconds > 0 ? 'FLOOD_WAIT' : 'PEER_FLOOD');
    throw seconds > 0
      ? new RpcRefusal(420, `FLOOD_WAIT_${seconds}`)
      : new RpcRefusal(400, 'PEER_FLOOD');
  }

  private checked(
    chat: Chat,
    call: Send | tl.messages.RawEditMessageRequest,
    kind: 'text' | 'caption',
  ) {
    const { message: text = '', entities = [], replyMarkup } = call;
    const fault =
      (kind === 'text' && text.trim() === '' && 'MESSAGE_EMPTY') ||
      (text.length > (kind === 'text' ? 4096 : 1024) && 'MESSAGE_TOO_LONG') ||
      (entities.some(({ offset, length }) => length < 1 || offset + length > text.length) &&
        'ENTITY_BOUNDS_INVALID') ||
      (replyMarkup && 'REPLY_MARKUP_INVALID') ||
      (chat !== this.spamBot && Date.now() - chat.writtenAt < 1000 && 'FLOOD_WAIT_1');
    chat.writtenAt = Date.now();
    if (!fault) return { text, entities };
    this.onViolation(`${fault}: ${text.slice(0, 100)}`);
    throw new RpcRefusal(400, fault);
  }

  private fileIn(media: tl.TypeInputMedia): ChatMessage['file'] {
    if (media._ !== 'inputMediaUploadedDocument' || media.file._ !== 'inputFile') {
      throw new RpcRefusal(400, 'MEDIA_INVALID');
    }
    const parts = this.uploads.get(media.file.id.toString()) ?? [];
    if (parts.length !== media.file.parts) throw new RpcRefusal(400, 'FILE_PARTS_INVALID');
    const isOdd = ({ length }: Uint8Array) => length % 1024 !== 0 || PART_BYTES % length !== 0;
    if (parts.slice(0, -1).some(isOdd)) throw new RpcRefusal(400, 'FILE_PART_SIZE_INVALID');
    const isVoice = media.attributes.some(
      (each) => each._ === 'documentAttributeAudio' && each.voice,
    );
    return { name: media.file.name, bytes: Buffer.concat(parts), isVoice };
  }

  private chatOf(peer: tl.TypeInputPeer): Chat {
    const chat =
      peer._ === 'inputPeerSelf' ? this.self : this.chats.find((each) => each.isNamedBy(peer));
    if (!chat) throw new RpcRefusal(400, 'PEER_ID_INVALID');
    return chat;
  }
}

function updatesOf(updates: tl.TypeUpdate[]): tl.RawUpdates {
  return { _: 'updates', updates, users: [], chats: [], date: 1, seq: 0 };
}
