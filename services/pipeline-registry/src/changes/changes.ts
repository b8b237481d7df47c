import { REGISTRY_CHANGED_EVENT, type PollChangesRequest } from '@penstock/api';
import {
  changeMadeEvent,
  Closers,
  repeat,
  type Call,
  type Database,
  type Outbox,
  type ServiceContext,
} from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { attemptAt, type Change, type Safeguards } from './change';
import { Followers } from './followers';
import { forgetOldCalls } from './idempotency';
import {
  appendRevisions,
  latestRevision,
  lockRevisions,
  revisionsSince,
  type RevisionsSince,
} from './revisions';

/**
 * The one way to write: a change, its revision and its audit event commit together or not at all.
 */
export class Changes {
  private readonly followers = new Followers();
  private lastWrite: Promise<unknown> = Promise.resolve();
  private readonly loops = new Closers();
  private latestRevision: string | undefined;

  constructor(
    private readonly context: ServiceContext,
    private readonly database: Database,
    private readonly outbox: Outbox,
    private readonly safeguards: Safeguards,
  ) {
    const sweep = { task: 'forget old idempotency keys', log: context.log, pauseMs: 60_000 };
    this.loops.add(
      repeat(sweep, async () => {
        if (database.isOpen) await database.use(forgetOldCalls);
        return 'later';
      }),
    );
    const watch = { task: "notice other replicas' changes", log: context.log, pauseMs: 400 };
    this.loops.add(repeat(watch, () => this.noticeOtherReplicas()));
    context.draining.addEventListener('abort', () => this.followers.endHeldPolls());
  }

  async commit<T>(call: Call, work: (change: Change) => Promise<T>): Promise<T> {
    const { result, revision, publish } = await this.inTurn(call, async (sql) => {
      const { announcements, topics, now, done } = await this.perform(sql, call, work);
      const outdated = [...topics];
      const events = announcements.map((announcement) => ({
        event: changeMadeEvent(REGISTRY_CHANGED_EVENT, call, now, announcement),
        trace: call.trace,
      }));
      const written = {
        revision: outdated.length > 0 ? await appendRevisions(sql, outdated) : undefined,
        publish: await this.outbox.add(sql, events),
      };
      call.signal().throwIfAborted();
      return { result: done, ...written };
    });
    publish();
    await this.followers.notify(revision ?? 0n);
    return result;
  }

  /** Does all that `commit` would, and keeps and announces none of it. */
  rehearse<T>(call: Call, work: (change: Change) => Promise<T>): Promise<T> {
    return this.inTurn(call, async (sql) => {
      await sql.query('savepoint rehearsal');
      const { done } = await this.perform(sql, call, work);
      await sql.query('rollback to savepoint rehearsal');
      return done;
    });
  }

  /**
   * What has changed since a revision. If nothing has, it waits a moment for the next.
   */
  async since(
    { follower, revision, waitMs }: PollChangesRequest,
    call: Call,
  ): Promise<RevisionsSince> {
    const read = () => this.database.use((sql) => revisionsSince(sql, revision));
    // Listening comes first, so that a commit during the read is not missed.
    const committed = this.followers.hold(follower, revision, waitMs);
    call.signal().addEventListener('abort', () => this.followers.forget(follower));
    const first = await read();
    if (first.everything || first.topics.length > 0 || this.context.draining.aborted) return first;
    return (await committed) ? read() : first;
  }

  close(): Promise<void> {
    return this.loops.close();
  }

  /** One query serves all the polls that this replica holds. */
  private async noticeOtherReplicas() {
    if (!this.database.isOpen) return 'later' as const;
    const latest = await this.database.use(latestRevision);
    if (latest !== this.latestRevision) this.followers.endHeldPolls();
    this.latestRevision = latest;
    return 'later' as const;
  }

  /**
   * Work that needs a review is first done in full, so that it meets every check. It is then
   * undone, and done again with its edits only noted for the review.
   */
  private async perform<T>(sql: EntityManager, call: Call, work: (change: Change) => Promise<T>) {
    await lockRevisions(sql);
    const now = new Date(this.context.clock());
    await sql.query('savepoint unreviewed');
    const whole = attemptAt({ sql, call, now, reviewId: undefined }, this.safeguards);
    const done = await work(whole.change);
    const testsPassed = whole.testsPassed + (await this.safeguards.requireTests(whole));
    const reviewId = await this.safeguards.reviewFor(whole);
    if (!reviewId) return { ...whole, done, now };

    await sql.query('rollback to savepoint unreviewed');
    const deferred = attemptAt({ sql, call, now, reviewId }, this.safeguards);
    const waiting = await work(deferred.change);
    await this.safeguards.openReview(deferred, testsPassed);
    return { ...deferred, done: waiting, now };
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
