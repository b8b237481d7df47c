import { once } from 'node:events';
import http2 from 'node:http2';
import { isIP } from 'node:net';
import tls from 'node:tls';
import { portOf, withoutBrackets, type Egress } from '@penstock/service-kit';

/** A connection that nothing has used for this long is closed, before a firewall forgets it. */
const IDLE_MS = 60_000;

/** One HTTP/2 connection to each gRPC server, opened through the egress guard. */
export class Sessions {
  private readonly byOrigin = new Map<string, Promise<http2.ClientHttp2Session>>();
  private readonly open = new Set<http2.ClientHttp2Session>();

  constructor(private readonly egress: Egress) {}

  async request(url: URL, headers: http2.OutgoingHttpHeaders): Promise<http2.ClientHttp2Stream> {
    let connecting = this.byOrigin.get(url.origin);
    if (!connecting) {
      const forget = () =>
        this.byOrigin.get(url.origin) === connecting && this.byOrigin.delete(url.origin);
      this.byOrigin.set(url.origin, (connecting = this.connect(url, forget)));
      connecting.catch(forget);
    }
    return (await connecting).request(headers);
  }

  /** For a connection that may be dead. The calls that it has go on, and the next opens another. */
  retire(url: URL): void {
    this.byOrigin.get(url.origin)?.then(
      (session) => session.close(),
      () => {},
    );
    this.byOrigin.delete(url.origin);
  }

  close(): void {
    for (const session of this.open) session.destroy();
  }

  private async connect(url: URL, forget: () => void): Promise<http2.ClientHttp2Session> {
    let socket = await this.egress.socketTo(url.hostname, portOf(url));
    if (url.protocol === 'https:') {
      const host = withoutBrackets(url.hostname);
      socket = tls.connect({
        socket,
        host,
        servername: isIP(host) ? undefined : host,
        ALPNProtocols: ['h2'],
      });
      socket.setTimeout(IDLE_MS, () => socket.destroy(new Error('The TLS handshake timed out')));
      await once(socket, 'secureConnect');
      socket.setTimeout(0);
    }
    const session = http2.connect(url.origin, { createConnection: () => socket });
    this.open.add(session);
    // The calls on it hear of an error themselves.
    session.on('error', forget).on('goaway', forget);
    session.on('close', () => {
      forget();
      this.open.delete(session);
    });
    session.setTimeout(IDLE_MS, () => {
      forget();
      session.close();
    });
    return session;
  }
}
