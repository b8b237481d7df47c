import { once } from 'node:events';
import { createServer, type Server, type Socket } from 'node:net';
import type { HostProcess } from './host-process';

/** Longer than a check takes. */
const LONGEST_HOLD_MS = 45_000;
const MOST_HELD = 1000;

/**
 * The port that Restate calls. It passes each connection, unread, to the build that serves. Between
 * two builds it holds them, so that Restate sees a pause and no failure.
 */
export class ConnectionRouter {
  private readonly held = new Map<Socket, NodeJS.Timeout>();
  private readonly server: Server = createServer(
    { pauseOnConnect: true, keepAlive: true },
    (socket) => this.admit(socket),
  );
  private state: HostProcess | 'holding' | 'refusing' = 'holding';

  /** Gives the port. */
  async listen(host: string | undefined, port: number): Promise<number> {
    await once(this.server.listen(port, host), 'listening');
    const bound = this.server.address();
    return typeof bound === 'object' && bound ? bound.port : port;
  }

  /** `refusing` has Restate try another replica. */
  turnTo(state: typeof this.state): void {
    this.state = state;
    if (state === 'holding') return;
    for (const [socket, timer] of this.held) {
      clearTimeout(timer);
      this.held.delete(socket);
      this.admit(socket);
    }
  }

  close(): void {
    this.turnTo('refusing');
    this.server.close();
  }

  private admit(socket: Socket): void {
    const { state, held } = this;
    socket.on('error', () => socket.destroy());
    if (typeof state === 'object') state.pass(socket);
    else if (state === 'refusing' || held.size >= MOST_HELD) socket.destroy();
    else {
      const giveUp = () => held.delete(socket) && socket.destroy();
      held.set(socket, setTimeout(giveUp, LONGEST_HOLD_MS));
    }
  }
}
