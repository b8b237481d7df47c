import { create } from '@bufbuild/protobuf';
import { EventSchema, REGISTRY_CHANGED_EVENT, timestampOf, type Event } from '@penstock/api';
import { printJson, type JsonObject } from '@penstock/json';
import {
  repeat,
  traceIdOf,
  type Call,
  type Database,
  type Loop,
  type Outbox,
  type ServiceContext,
} from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { v7 as uuid } from 'uuid';
import { Followers } from './followers';
import { forgetOldCalls } from './idempotency';
import { appendRevisions, lockRevisions, revisionsSince, type RevisionsSince } from './revisions';

/** One write to the registry, inside its transaction. */
export interface Change {
  sql: EntityManager;
  call: Call;
  now: Date;
  /** Says what was done. A call that changed nothing says nothing. */
  announce: (announcement: Announcement) => Promise<void>;
}

export interface Announcement {
  organizationId: string;
  action: string;
  target: string;
  /** For the audit log. Never a secret. */
  detail?: JsonObject;
  /** What other services have cached that is now out of date. */
  topics: string[];
}

/**
 * The one way to write: a change, its revision and its audit event commit together or not at all.
 */
export class Changes {
  private readonly followers = new Followers();
  private lastWrite: Promise<unknown> = Promise.resolve();
  private readonly sweeping: Loop;

  constructor(
    private readonly context: ServiceContext,
    private readonly database: Database,
    private readonly outbox: Outbox,
  ) {
    const sweep = { task: 'forget old idempotency keys', log: context.log, pauseMs: 60_000 };
    this.sweeping = repeat(sweep, async () => {
      if (database.isOpen) await database.use(forgetOldCalls);
      return 'later';
    });
  }

  async commit<T>(call: Call, work: (change: Change) => Promise<T>): Promise<T> {
    let revision = 0n;
    const result = await this.inTurn(call, async (sql) => {
      await lockRevisions(sql);
      const now = new Date(this.context.clock());
      const announce = async (announcement: Announcement) => {
        revision = (await appendRevisions(sql, announcement.topics)) ?? revision;
        await this.outbox.add(sql, auditEvent(call, now, announcement), call.trace);
      };
      const done = await work({ sql, call, now, announce });
      call.signal().throwIfAborted();
      return done;
    });
    this.outbox.wake();
    await this.followers.tell(revision);
    return result;
  }

  /**
   * What has changed since a revision. If nothing has, it waits a moment for this replica's next.
   */
  async since(follower: string, revision: bigint): Promise<RevisionsSince> {
    const read = () => this.database.use((sql) => revisionsSince(sql, revision));
    // Listening comes first, so that a commit during the read is not missed.
    const committed = this.followers.hold(follower, revision);
    const first = await read();
    if (first.everything || first.topics.length > 0) return first;
    return (await committed) ? read() : first;
  }

  close(): Promise<void> {
    return this.sweeping.close();
  }

  /**
   * Writers queue here, and not on the lock, where each would hold a connection that the gates
   * need.
   */
  private inTurn<T>(call: Call, work: (sql: EntityManager) => Promise<T>): Promise<T> {
    const write = this.lastWrite.then(() => {
      call.signal().throwIfAborted();
      return this.database.transaction(work);
    });
    this.lastWrite = write.catch(() => {});
    return write;
  }
}

function auditEvent(call: Call, now: Date, announcement: Announcement): Event {
  const { organizationId, action, target, detail = {} } = announcement;
  const made = {
    actor: call.caller.actor,
    action,
    target,
    detailJson: printJson(detail),
    traceId: traceIdOf(call.trace),
  };
  return create(EventSchema, {
    id: uuid(),
    organizationId,
    type: REGISTRY_CHANGED_EVENT,
    occurredAt: timestampOf(now),
    detail: { case: 'changeMade', value: made },
  });
}
