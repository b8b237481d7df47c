import { setTimeout as sleep } from 'node:timers/promises';
import { jetstreamManager, type JetStreamClient, type JetStreamManager } from '@nats-io/jetstream';
import { connect, type ConnectionOptions, type NatsConnection } from '@nats-io/transport-node';
import { unavailable } from '@penstock/api';
import { readConfig, setting } from '../config/config';
import { repeat, type Loop } from '../lifecycle/repeat';
import type { ServiceContext } from '../server/service';
import { STREAM_FAULTS, streamFaultOf, type StreamFault } from './faults';
import { ensureStream, type Message, type StreamOptions } from './stream';

const busSettings = {
  PENSTOCK_NATS_URL: setting.url('nats', 'tls'),
  PENSTOCK_NATS_REPLICAS: setting.integer(1, 5),
  PENSTOCK_STREAM_MAX_BYTES: setting.bytes(),
};

/** How often the stream is checked while no error suggests that it has been lost. */
const CHECK_INTERVAL_MS = 10_000;
const PING_TIMEOUT_MS = 500;

export interface Session {
  connection: NatsConnection;
  manager: JetStreamManager;
  client: JetStreamClient;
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
  private checkDueAt = 0;
  private losing = new AbortController();

  constructor(private readonly context: Pick<ServiceContext, 'name' | 'env' | 'log' | 'metrics'>) {
    const { name, env, log } = context;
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
  async publish({ id, subject, payload }: Message, timeoutMs: number): Promise<void> {
    if (!this.current) throw unavailable('NATS is not connected.');
    try {
      await this.current.client.publish(subject, payload, { msgID: id, timeout: timeoutMs });
    } catch (error) {
      this.doubtStream();
      throw unavailable('NATS did not store an event.', error);
    }
  }

  /**
   * For the `catch` of work on the stream. If JetStream was silent or out of room, the bus finds out
   * why and logs that, and the work's own error is only an outage.
   */
  readonly rethrow = (error: unknown): never => {
    if (!streamFaultOf(error)) throw error;
    this.doubtStream();
    throw unavailable('NATS did not answer.', error);
  };

  async close(): Promise<void> {
    const opened = this.connecting.close();
    this.lose();
    await this.connection?.close();
    await opened;
    // A connection that was still being made is there only now.
    await this.connection?.close();
  }

  /** Has the stream looked at soon. Someone may have deleted it, or NATS may have lost it. */
  private doubtStream(): void {
    this.checkDueAt = 0;
    this.connecting.nudge();
  }

  private async open() {
    if (this.current && performance.now() < this.checkDueAt) return 'idle' as const;
    if (!this.connection || this.connection.isClosed()) {
      this.connection = await connect(this.options);
      void this.follow(this.connection);
    }
    const { connection } = this;
    if (this.losing.signal.aborted) this.losing = new AbortController();
    const { signal: lost } = this.losing;
    const manager = await jetstreamManager(connection, { timeout: 2000, checkAPI: false });
    await ensureStream(manager, this.stream).catch((error: unknown) => this.explain(error));
    this.report(undefined);
    this.checkDueAt = performance.now() + CHECK_INTERVAL_MS;
    if (!lost.aborted) this.current ??= { connection, manager, client: manager.jetstream(), lost };
    return 'idle' as const;
  }

  /** The client's errors say only that nothing answered, also when NATS itself answers. */
  private async explain(error: unknown): Promise<never> {
    const answers = await this.answersPing();
    const fault = answers ? streamFaultOf(error) : undefined;
    this.report(fault);
    if (!fault) throw error;
    this.lose();
    throw unavailable(STREAM_FAULTS[fault], error);
  }

  private answersPing(): Promise<boolean> {
    const pong = this.connection?.flush().then(
      () => true,
      () => false,
    );
    return Promise.race([pong ?? false, sleep(PING_TIMEOUT_MS, false, { ref: false })]);
  }

  private report(fault: StreamFault | undefined): void {
    const { name: service, metrics } = this.context;
    for (const cause of Object.keys(STREAM_FAULTS)) {
      metrics.streamFault.set({ service, cause }, Number(cause === fault));
    }
  }

  private async follow(connection: NatsConnection): Promise<void> {
    // The client gives up by itself on some errors, such as a refused token.
    void connection.closed().then(() => this.lose());
    for await (const { type } of connection.status()) {
      if (type === 'disconnect') this.lose();
    }
  }

  private lose(): void {
    this.current = undefined;
    this.losing.abort();
    this.connecting.nudge();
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
    // Otherwise each request builds an error with its stack, in case it fails.
    noAsyncTraces: true,
  };
}
