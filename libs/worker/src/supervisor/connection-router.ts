import { once } from 'node:events';
import { createServer, type Server, type Socket } from 'node:net';
import { LONGEST_HOLD_MS, MOST_HELD, type Absence } from '../protocol';
import type { HostProcess } from './host-process';

type Destination = HostProcess | Absence;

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
  private readonly wanted = new Map<string, Destination>();
  private state: Destination = 'holding';

  /** Gives the port. */
  async listen(host: string | undefined, port: number): Promise<number> {
    await once(this.server.listen(port, host), 'listening');
    const bound = this.server.address();
    return typeof bound === 'object' && bound ? bound.port : port;
  }

  /** Notes what one key's lease wants. A build that serves any organization gets every connection. */
  route(key: string, destination: Destination): void {
    const all = [...this.wanted.set(key, destination).values()];
    const host = all.find((each) => typeof each === 'object');
    this.turnTo(host ?? (all.includes('holding') ? 'holding' : 'refusing'));
  }

  close(): void {
    this.turnTo('refusing');
    this.server.close();
  }

  private turnTo(state: Destination): void {
    this.state = state;
    if (state === 'holding') return;
    for (const [socket, timer] of this.held) {
      clearTimeout(timer);
      this.held.delete(socket);
      this.admit(socket);
    }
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
