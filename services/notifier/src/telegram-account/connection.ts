import type { Socket } from 'node:net';
import type * as mtcute from '@mtcute/node';
import { Fault } from '../providers/fault';
import { TIMEOUT_MS } from '../providers/wire';
import { adaptSocket, SocketClosed } from './socket';

export type Mtcute = typeof mtcute;

export interface ConnectionOptions {
  apiId: number;
  /** Only a sign-in needs it. */
  apiHash?: string;
  /** The server that a sign-in calls first. A session knows its own. */
  url?: string;
  /** Asked before each write. Once it says no, the connection closes. */
  isAllowed?: () => boolean;
}

/** The data center that a new session calls first, and that names the account's own. */
const FIRST_DC = 2;

/** One mtcute client, whose sockets pass the egress guard and whose storage is in memory. */
export class Connection {
  readonly client: mtcute.TelegramClient;
  private readonly sockets = new Set<Socket>();
  private readonly ended = new AbortController();
  private closing: Promise<void> | undefined;

  constructor(
    /** The loaded package. Import only types from it, since it is optional. */
    readonly library: Mtcute,
    private readonly socketTo: (host: string, port: number) => Promise<Socket>,
    private readonly options: ConnectionOptions,
  ) {
    const { apiId, apiHash = '', url } = options;
    this.client = new library.TelegramClient({
      apiId,
      apiHash,
      storage: new library.MemoryStorage(),
      // With this on, mtcute would kill the process at SIGTERM, before the service has closed.
      storageOptions: { cleanup: false },
      transport: {
        connect: ({ ipAddress, port }) => this.open(ipAddress, port),
        packetCodec: () => new library.IntermediatePacketCodec(),
      },
      // The default ones sleep through a FLOOD_WAIT, and retry a server's error without end.
      network: { middlewares: [] },
      disableUpdates: true,
      // Its log would go to standard output, and can quote messages.
      logLevel: 0,
      initConnectionOptions: { deviceModel: 'Penstock' },
      ...(url && { defaultDcs: serversAt(new URL(url)) }),
    });
    this.client.onError.add((error) => {
      if (!(error instanceof SocketClosed)) void this.close(error);
    });
  }

  get isClosed(): boolean {
    return this.ended.signal.aborted;
  }

  /** Work that takes too long closes the connection, so that mtcute cannot send its calls later. */
  async run<T>(work: (connection: Connection) => Promise<T>): Promise<T> {
    const { signal } = this.ended;
    signal.throwIfAborted();
    let onEnd = () => {};
    const ended = new Promise<never>((_, reject) => (onEnd = () => reject(signal.reason)));
    signal.addEventListener('abort', onEnd);
    const timer = setTimeout(
      () => void this.close(Fault.retryable('Telegram did not answer in time')),
      TIMEOUT_MS,
    );
    try {
      return await Promise.race([ended, work(this)]);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', onEnd);
    }
  }

  /** Nothing is written after this has been called. It never fails. */
  close(cause: unknown = Fault.retryable('The connection to Telegram was closed')): Promise<void> {
    this.ended.abort(cause);
    this.closing ??= this.client.destroy().catch(() => {});
    for (const socket of this.sockets) socket.destroy();
    return this.closing;
  }

  private async open(host: string, port: number) {
    this.requireAllowed();
    const socket = await this.socketTo(host.includes(':') ? `[${host}]` : host, port);
    this.sockets.add(socket.once('close', () => this.sockets.delete(socket)));
    if (this.isClosed) socket.destroy();
    return adaptSocket(socket, () => this.requireAllowed());
  }

  private requireAllowed(): void {
    if (this.options.isAllowed?.() === false) void this.close();
    if (this.isClosed) throw new SocketClosed();
  }
}

function serversAt({ hostname, port }: URL) {
  const server = {
    id: FIRST_DC,
    ipAddress: hostname.replace(/^\[|]$/g, ''),
    port: Number(port) || 443,
  };
  return { main: server, media: server };
}
