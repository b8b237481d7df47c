import { repeat, type Database, type Loop, type ServiceContext } from '@penstock/service-kit';
import type { Channel, Secrets } from '../channels/store';
import { Fault } from '../providers/fault';
import type { Sending } from '../providers/provider';
import type { Connection } from './connection';
import type { Connector } from './connector';
import { faultOf, limitIn } from './errors';
import { Leases } from './leases';
import type { AccountLimits } from './limits';
import { sendPart } from './sending';

const RENEW_MS = 2000;
/** A connection remembers the chats that it has looked up, so it is kept for a while. */
const IDLE_MS = 30 * 60_000;
/** Each refusal holds up the whole account until the next check, so a message cannot be tried for ever. */
const MOST_SPAM_REFUSALS = 3;

interface TelegramAccountsDependencies {
  database: Database;
  connector: Connector;
  limits: AccountLimits;
}

interface OpenAccount {
  connection: Connection;
  session: string;
  usedAt: number;
}

/** Sends as Telegram user accounts. It keeps one connection for each account that it has leased. */
export class TelegramAccounts {
  private readonly leases: Leases;
  /** Both are by a channel's id. */
  private readonly open = new Map<string, OpenAccount>();
  private readonly lastWork = new Map<string, Promise<unknown>>();
  /** It starts with the first connection. */
  private upkeep: Loop | undefined;

  constructor(
    private readonly context: ServiceContext,
    private readonly deps: TelegramAccountsDependencies,
  ) {
    this.leases = new Leases(deps.database);
  }

  /** Names this replica in the leases. */
  get holder(): string {
    return this.leases.holder;
  }

  /** A limit is recorded before the account's next call, so only one send meets it. */
  async send(
    sending: Sending,
    { id, spamRefusals }: { id: string; spamRefusals: number },
  ): Promise<string> {
    if (spamRefusals >= MOST_SPAM_REFUSALS) {
      throw Fault.refusal(
        `Telegram has refused it ${spamRefusals} times with PEER_FLOOD, although @SpamBot says that the account is not limited`,
      );
    }
    const { limits } = this.deps;
    const { channel } = sending;
    const waiting = (reason: string) =>
      Fault.postponement(`It waits, because Telegram is limiting the account (${reason})`);
    return this.inOrder(channel.id, async () => {
      const known = await limits.read(channel.id);
      if (known) throw waiting(known.reason);
      const connection = await this.connectionTo(channel);
      return connection
        .run(() => sendPart(connection, sending))
        .catch(async (error: unknown) => {
          const met = limitIn(error);
          if (!met) throw faultOf(error);
          await limits.record(channel.id, id, met);
          throw waiting(met.reason);
        });
    });
  }

  /** Runs other work on an account's connection, between its sends. */
  use<T>(channel: Channel & Secrets, work: (connection: Connection) => Promise<T>): Promise<T> {
    return this.inOrder(channel.id, async () => (await this.connectionTo(channel)).run(work));
  }

  async close(): Promise<void> {
    await this.upkeep?.close();
    await Promise.all([...this.open.keys()].map((id) => this.inOrder(id, () => this.letGo(id))));
  }

  /** Runs one piece of an account's work at a time. */
  private inOrder<T>(channelId: string, work: () => Promise<T>): Promise<T> {
    const result = (this.lastWork.get(channelId) ?? Promise.resolve()).then(work);
    const settled: Promise<unknown> = result
      .catch(() => {})
      .then(() => this.lastWork.get(channelId) === settled && this.lastWork.delete(channelId));
    this.lastWork.set(channelId, settled);
    return result;
  }

  private async connectionTo({
    id,
    organizationId,
    apiId = 0,
    secret: session,
  }: Channel & Secrets) {
    const { leases } = this;
    const held = this.open.get(id);
    if (held?.session === session && !held.connection.isClosed && leases.holds(id)) {
      held.usedAt = performance.now();
      return held.connection;
    }
    void held?.connection.close();
    if (!(await leases.take(id))) {
      throw Fault.postponement('It waits for the replica that is connected to the account');
    }
    const isAllowed = () => leases.holds(id);
    const connection = await this.deps.connector.connect(organizationId, {
      apiId,
      session,
      isAllowed,
    });
    this.open.set(id, { connection, session, usedAt: performance.now() });
    const { log } = this.context;
    this.upkeep ??= repeat({ task: 'hold Telegram accounts', log, pauseMs: RENEW_MS }, () =>
      this.renew(),
    );
    this.upkeep.wake();
    return connection;
  }

  private async renew() {
    // This comes first and needs no database, since that may be why a lease has run out.
    for (const [id, { connection }] of this.open) {
      if (!this.leases.holds(id)) void connection.close();
    }
    for (const [id, { connection, usedAt }] of this.open) {
      const isSpent = connection.isClosed || performance.now() - usedAt > IDLE_MS;
      if (isSpent && !this.lastWork.has(id)) await this.inOrder(id, () => this.letGo(id));
      else if (!(await this.leases.take(id))) void connection.close();
    }
    return this.open.size > 0 ? 'later' : 'idle';
  }

  /** Its sockets are closed before the lease is free. */
  private async letGo(channelId: string): Promise<void> {
    void this.open.get(channelId)?.connection.close();
    this.open.delete(channelId);
    await this.leases.release(channelId);
  }
}
