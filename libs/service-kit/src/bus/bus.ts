import { unavailable } from '@penstock/api';
import {
  connect,
  Events,
  type ConnectionOptions,
  type JetStreamManager,
  type NatsConnection,
} from 'nats';
import { readConfig, setting } from '../config/config';
import { repeat, type Loop } from '../lifecycle/repeat';
import type { ServiceContext } from '../server/service';
import { Publisher, type Message } from './publisher';
import { ensureStream, type StreamOptions } from './stream';

const busSettings = {
  PENSTOCK_NATS_URL: setting.url('nats', 'tls'),
  PENSTOCK_NATS_REPLICAS: setting.integer(1, 5).default(1),
  PENSTOCK_STREAM_MAX_BYTES: setting.bytes().default(2 ** 30),
};

export interface Session {
  connection: NatsConnection;
  manager: JetStreamManager;
  /** Aborts when the connection is lost, after which consumers must start afresh. */
  lost: AbortSignal;
}

/** A service's connection to JetStream. It waits for NATS, and reconnects, without limit. */
export class Bus {
  private readonly options: ConnectionOptions;
  private readonly stream: StreamOptions;
  private readonly connecting: Loop;
  private connection: NatsConnection | undefined;
  private current: Session | undefined;
  private publisher: Publisher | undefined;
  /** A publish has failed, perhaps because someone deleted the stream. */
  private doubtsStream = false;
  private losing = new AbortController();

  constructor({ name, env, log }: Pick<ServiceContext, 'name' | 'env' | 'log'>) {
    const config = readConfig(env, busSettings);
    this.options = connectionOptions(new URL(config.PENSTOCK_NATS_URL), name);
    this.stream = {
      maxBytes: config.PENSTOCK_STREAM_MAX_BYTES,
      replicas: config.PENSTOCK_NATS_REPLICAS,
    };
    this.connecting = repeat({ task: 'reach NATS', log, pauseMs: 250 }, () => this.open());
  }

  /** Set while NATS is connected and holds the stream. */
  get session(): Session | undefined {
    return this.current;
  }

  /** Resolves once JetStream has stored the message. */
  async publish(message: Message, timeoutMs: number): Promise<void> {
    if (!this.current || !this.publisher) throw unavailable('NATS is not connected.');
    try {
      await this.publisher.publish(message, timeoutMs);
    } catch (error) {
      this.doubtsStream = true;
      throw unavailable('NATS did not store an event.', error);
    }
  }

  async close(): Promise<void> {
    const opened = this.connecting.close();
    this.lose();
    await this.connection?.close();
    await opened;
    // A connection that was still being made is there only now.
    await this.connection?.close();
  }

  private async open() {
    if (this.current) {
      if (this.doubtsStream) await ensureStream(this.current.manager, this.stream);
      this.doubtsStream = false;
      return 'later' as const;
    }
    if (!this.connection || this.connection.isClosed()) {
      this.connection = await connect(this.options);
      this.publisher = new Publisher(this.connection);
      void this.follow(this.connection);
    }
    const { connection } = this;
    const losing = new AbortController();
    this.losing = losing;
    const manager = await connection.jetstreamManager({ timeout: 2000 });
    await ensureStream(manager, this.stream);
    if (!losing.signal.aborted) {
      this.current = { connection, manager, lost: losing.signal };
    }
    return 'later' as const;
  }

  private async follow(connection: NatsConnection): Promise<void> {
    // The client gives up by itself on some errors, such as a refused token.
    void connection.closed().then(() => this.lose());
    for await (const { type } of connection.status()) {
      if (type === Events.Disconnect) this.lose();
    }
  }

  private lose(): void {
    this.current = undefined;
    this.losing.abort();
  }
}

function connectionOptions(url: URL, service: string): ConnectionOptions {
  const user = decodeURIComponent(url.username);
  const pass = decodeURIComponent(url.password);
  return {
    servers: url.host,
    name: `penstock-${service}`,
    ...(pass ? { user, pass } : user && { token: user }),
    ...(url.protocol === 'tls:' && { tls: {} }),
    timeout: 2000,
    maxReconnectAttempts: -1,
    reconnectTimeWait: 250,
    pingInterval: 3000,
  };
}
