import type { JsonObject } from '@penstock/json';
import type { Call } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import type { Edit } from './edits';

/** One write to the registry, inside its transaction. */
export interface Change {
  sql: EntityManager;
  call: Call;
  now: Date;
  /** Says what was done. A call that changed nothing says nothing. */
  announce: (announcement: Announcement) => Promise<void>;
  /** Has other services drop a topic from their caches, without an entry in the audit log. */
  outdate(topic: string): void;
  /** Set if whatever would change what is in force is only to be noted, and to wait for this review. */
  reviewId: string | undefined;
  /** Notes a change to what is in force, and says whether it is to be made now. */
  admit(organizationId: string, edit: Edit): boolean;
  /** Says that a second person has agreed to all that this does. */
  markReviewed(): void;
  /** Does some work with every check but the review, and then undoes it. */
  tryOut(work: (trial: Change) => Promise<unknown>): Promise<void>;
}

/** What some work has done, in a transaction that can still be undone. */
export interface Attempt {
  change: Change;
  announcements: Announcement[];
  topics: Set<string>;
  /** How many saved tests have passed in its trials. */
  testsPassed: number;
  /** Unset unless it changes what is in force, and nobody has reviewed that. */
  unreviewed?: { organizationId: string; edits: Edit[] } | undefined;
}

/** What every change has to get past, whichever call has made it. */
export interface Safeguards {
  /** Refuses a change that breaks a saved test, and says how many have passed. */
  requireTests(attempt: Attempt): Promise<number>;
  /** Gives the id under which the change is to wait, if its organization requires a review. */
  reviewFor(attempt: Attempt): Promise<string | undefined>;
  openReview(deferred: Attempt, testsPassed: number): Promise<void>;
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

/** The same call, with its changes recorded as another actor's. */
export function actingAs(call: Call, actor: string): Call {
  return { ...call, caller: { ...call.caller, actor } };
}

export function attemptAt(
  base: Pick<Change, 'sql' | 'call' | 'now' | 'reviewId'>,
  safeguards: Safeguards,
): Attempt {
  let isReviewed = false;
  const attempt: Attempt = {
    announcements: [],
    topics: new Set(),
    testsPassed: 0,
    change: {
      ...base,
      async announce(announcement) {
        attempt.announcements.push(announcement);
        for (const topic of announcement.topics) attempt.topics.add(topic);
      },
      outdate: (topic) => void attempt.topics.add(topic),
      admit(organizationId, edit) {
        if (isReviewed) return true;
        attempt.unreviewed ??= { organizationId, edits: [] };
        attempt.unreviewed.edits.push(edit);
        return base.reviewId === undefined;
      },
      async tryOut(work) {
        const trial = attemptAt({ ...base, reviewId: undefined }, safeguards);
        await base.sql.query('savepoint trial');
        try {
          await work(trial.change);
          attempt.testsPassed += await safeguards.requireTests(trial);
        } finally {
          await base.sql.query('rollback to savepoint trial');
        }
      },
      markReviewed() {
        isReviewed = true;
      },
    },
  };
  return attempt;
}
