import type { Socket } from 'node:net';
import type { ITelegramConnection } from '@mtcute/node';

/** mtcute answers this by connecting again, so it is no failure. */
export class SocketClosed extends Error {}

/** Lets mtcute use a socket that the egress guard has opened. `beforeWrite` can throw to stop a write. */
export function adaptSocket(socket: Socket, beforeWrite: () => void): ITelegramConnection {
  const chunks: AsyncIterator<Buffer, undefined> = socket[Symbol.asyncIterator]();
  let unread: Buffer = Buffer.alloc(0);
  // An error also ends the reading, which reports it.
  socket.setNoDelay(true).on('error', () => {});
  return {
    localAddress: null,
    remoteAddress: null,
    async read(into) {
      if (unread.length === 0) {
        const next = await chunks.next().catch(() => undefined);
        if (!next?.value) throw new SocketClosed();
        unread = next.value;
      }
      const length = unread.copy(into);
      unread = unread.subarray(length);
      return length;
    },
    async write(bytes) {
      beforeWrite();
      await new Promise<void>((resolve, reject) => {
        socket.write(bytes, (error) => (error ? reject(new SocketClosed()) : resolve()));
      });
    },
    close: () => void socket.destroy(),
  };
}
