import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { Long, type mtp, type tl } from '@mtcute/node';
import { createAesIgeForMessage } from '@mtcute/node/utils.js';
import { ciphers, KeyExchange, type ServerKey } from './key-exchange';
import { sha1, sha256 } from './numbers';
import { decode, encode } from './schema';

const CONTAINER = 0x73f1f8dc;
const FUTURE_SALTS = Buffer.from('950850ae', 'hex');
const RPC_RESULT = Buffer.from('016d5cf3', 'hex');

/** What the server knows of one authorization key. */
export interface Session {
  dcId: number;
  key: Buffer;
  salt: Buffer;
  /** The open connections that have used it. */
  sockets: Set<Socket>;
}

/** Thrown to answer a call with one of Telegram's errors. */
export class RpcRefusal extends Error {
  constructor(
    readonly code: number,
    text: string,
  ) {
    super(text);
  }
}

interface DataCenterOptions {
  id: number;
  serverKey: ServerKey;
  answer(call: tl.RpcMethod, session: Session): { _: string } | true;
  /** For whatever breaks the protocol. */
  onViolation(what: string): void;
}

const longOf = (bytes: Buffer) => new Long(bytes.readInt32LE(0), bytes.readInt32LE(4));

function int32(value: number): Buffer {
  return Buffer.from(Int32Array.of(value).buffer);
}

/** Speaks MTProto 2.0 over TCP, with the intermediate framing: https://core.telegram.org/mtproto */
export class DataCenter {
  port = 0;
  /** By the key's id. */
  private readonly sessions = new Map<string, Session>();
  private readonly sockets = new Set<Socket>();
  private readonly server = createServer((socket) => this.accept(socket));
  private count = 0;

  constructor(readonly options: DataCenterOptions) {}

  async start(): Promise<void> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    const bound = this.server.address();
    this.port = typeof bound === 'object' && bound ? bound.port : 0;
  }

  dropConnections(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  async close(): Promise<void> {
    this.dropConnections();
    await new Promise((resolve) => this.server.close(resolve));
  }

  private accept(socket: Socket): void {
    const { id: dcId, serverKey } = this.options;
    const exchange = new KeyExchange(serverKey, (key, salt) => {
      this.sessions.set(sha1(key).toString('hex', 12), { dcId, key, salt, sockets: new Set() });
    });
    this.sockets.add(socket.setNoDelay(true));
    const forget = () => {
      this.sockets.delete(socket);
      for (const { sockets } of this.sessions.values()) sockets.delete(socket);
    };
    socket.on('end', forget).on('close', forget).on('error', forget);

    let unread = Buffer.alloc(0);
    // The first four bytes name the framing. Each frame then starts with its length.
    let at = 4;
    socket.on('data', (chunk: Buffer) => {
      unread = Buffer.concat([unread, chunk]);
      while (unread.length >= at + 4 && unread.length >= at + 4 + unread.readUInt32LE(at)) {
        const end = at + 4 + unread.readUInt32LE(at);
        const frame = unread.subarray(at + 4, end);
        [unread, at] = [unread.subarray(end), 0];
        try {
          for (const reply of this.repliesTo(frame, socket, exchange)) {
            socket.write(Buffer.concat([int32(reply.length), reply]));
          }
        } catch (error) {
          this.options.onViolation(String(error));
          socket.destroy();
        }
      }
    });
  }

  private repliesTo(frame: Buffer, socket: Socket, exchange: KeyExchange): Buffer[] {
    const keyId = frame.subarray(0, 8);
    if (keyId.every((byte) => byte === 0)) {
      const body = encode(exchange.answer(decode(frame.subarray(20))));
      return [Buffer.concat([keyId, this.nextMessageId(), int32(body.length), body])];
    }
    const session = this.sessions.get(keyId.toString('hex'));
    if (!session) return [int32(-404)];
    session.sockets.add(socket);

    const { key, salt } = session;
    const messageKey = frame.subarray(8, 24);
    const plain = Buffer.from(
      createAesIgeForMessage(ciphers, key, messageKey, true).decrypt(frame.subarray(24)),
    );
    if (!sha256(key.subarray(88, 120), plain).subarray(8, 24).equals(messageKey)) {
      throw new Error('A message has the wrong msg_key');
    }
    const badSalt: mtp.TlObject = {
      _: 'mt_bad_server_salt',
      badMsgId: longOf(plain.subarray(16)),
      badMsgSeqno: plain.readInt32LE(24),
      errorCode: 48,
      newServerSalt: longOf(salt),
    };
    const hasSalt = plain.subarray(0, 8).equals(salt);
    return (hasSalt ? this.answersTo(plain.subarray(16), session) : [encode(badSalt)]).map(
      (body) => {
        const header = [
          salt,
          plain.subarray(8, 16),
          this.nextMessageId(),
          int32(2 * this.count + 1),
          int32(body.length),
        ];
        const whole = Buffer.concat([...header, body, randomBytes(16 + (-body.length & 15))]);
        const ownKey = sha256(key.subarray(96, 128), whole).subarray(8, 24);
        return Buffer.concat([
          keyId,
          ownKey,
          createAesIgeForMessage(ciphers, key, ownKey, false).encrypt(whole),
        ]);
      },
    );
  }

  /** `message` starts with its id, its number and its length. */
  private answersTo(message: Buffer, session: Session): Buffer[] {
    const id = message.subarray(0, 8);
    const body = message.subarray(16, 16 + message.readUInt32LE(12));
    if (body.readUInt32LE(0) === CONTAINER) {
      const answers = [];
      for (let at = 8; at < body.length; at += 16 + body.readUInt32LE(at + 12)) {
        answers.push(...this.answersTo(body.subarray(at), session));
      }
      return answers;
    }
    const request = decode<mtp.TlObject | tl.RpcMethod>(body);
    if (!isCall(request)) return serviceAnswers(request, id, session);
    return [Buffer.concat([RPC_RESULT, id, encode(this.resultOf(request, session))])];
  }

  private resultOf(call: tl.RpcMethod, session: Session) {
    try {
      return this.options.answer(call, session);
    } catch (error) {
      if (!(error instanceof RpcRefusal)) throw error;
      return { _: 'mt_rpc_error', errorCode: error.code, errorMessage: error.message };
    }
  }

  /** A server's ids are odd, and hold its time. */
  private nextMessageId(): Buffer {
    return Buffer.concat([int32(4 * ++this.count + 1), int32(Date.now() / 1000)]);
  }
}

function isCall(request: mtp.TlObject | tl.RpcMethod): request is tl.RpcMethod {
  return !request._.startsWith('mt_');
}

/** Answers the messages that only keep a session going. */
function serviceAnswers(request: mtp.TlObject, id: Buffer, { salt }: Session): Buffer[] {
  const reply = (answer: mtp.TlObject) => [encode(answer)];
  if ('pingId' in request) {
    return reply({ _: 'mt_pong', msgId: longOf(id), pingId: request.pingId });
  }
  if (request._ === 'mt_msgs_state_req') {
    // It says that it knows nothing of them, so the client sends them again.
    const info = Buffer.alloc(request.msgIds.length, 1);
    return reply({ _: 'mt_msgs_state_info', reqMsgId: longOf(id), info });
  }
  if (request._ !== 'mt_get_future_salts') return [];
  // mtcute's writer fails on this answer's list, so its bytes are put together here.
  const inHours = (hours: number) => int32(Date.now() / 1000 + 3600 * hours);
  const salts = [0, 1, 2, 3].flatMap((hour) => [inHours(hour), inHours(hour + 1), salt]);
  return [Buffer.concat([FUTURE_SALTS, id, inHours(0), int32(4), ...salts])];
}
