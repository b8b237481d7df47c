import { EventEmitter } from 'node:events';
import { isUnavailable } from '@penstock/api';
import { isDeadlock, type Database, type Outbox, type Statement } from '@penstock/service-kit';
import { grantsOfFreeSlots } from './concurrency-groups';
import { updatesOf } from './rows';
import { removalsOfSealed } from './sealed';
import { RunTransaction } from './transaction';

const MOST_TRIES = 3;

/** What the SQL function `assume` raises. */
const WRONG_ASSUMPTION = 'PS001';

interface RunStoreEvents {
  /** Its work is done. A listener may add statements that are to see all of its writes. */
  committing: [transaction: RunTransaction, last: Statement[]];
  committed: [transaction: RunTransaction];
}

/**
 * The one way to write a durable run: its row, its concurrency group and the events that tell of it commit
 * together or not at all. `committed` hurries this replica's loops; the others find out by polling.
 */
export class RunStore extends EventEmitter<RunStoreEvents> {
  constructor(
    private readonly clock: () => number,
    private readonly database: Database,
    private readonly outbox: Outbox,
  ) {
    super();
  }

  /** `work` runs again if its transaction loses a deadlock, or has assumed something that is wrong. */
  async write<T>(work: (transaction: RunTransaction) => Promise<T>): Promise<T> {
    for (let tries = 1; ; tries++) {
      try {
        return await this.commit(work, tries === 1);
      } catch (error) {
        if (
          tries === 1 &&
          error instanceof Error &&
          'code' in error &&
          error.code === WRONG_ASSUMPTION
        ) {
          continue;
        }
        if (tries === MOST_TRIES || !isUnavailable(error) || !isDeadlock(error.cause)) throw error;
      }
    }
  }

  private async commit<T>(
    work: (transaction: RunTransaction) => Promise<T>,
    mayAssume: boolean,
  ): Promise<T> {
    const { transaction, result } = await this.database.pipelined(async (sql, { send, last }) => {
      const begun = new RunTransaction(sql, new Date(this.clock()), mayAssume ? send : undefined);
      const done = await work(begun);
      const { statements, publish } = this.outbox.stage(begun.events);
      begun.afterCommit.push(publish);
      last.push(
        ...begun.lastWrites,
        ...updatesOf([...begun.changed]),
        ...removalsOfSealed(begun.closed, begun.sealedAnswers),
        ...statements,
        ...grantsOfFreeSlots([...begun.groups.values()]),
      );
      this.emit('committing', begun, last);
      return { transaction: begun, result: done };
    });
    for (const step of transaction.afterCommit) step();
    this.emit('committed', transaction);
    return result;
  }
}
