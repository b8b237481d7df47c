import { EventEmitter } from 'node:events';
import { isUnavailable } from '@penstock/api';
import { isDeadlock, type Database, type Outbox } from '@penstock/service-kit';
import { grantsOfFreeSlots } from './concurrency-groups';
import { updatesOf } from './rows';
import { RunTransaction } from './transaction';

const MOST_TRIES = 3;

/**
 * The one way to write a durable run: its row, its concurrency group and the events that tell of it commit
 * together or not at all. `committed` hurries this replica's loops; the others find out by polling.
 */
export class RunStore extends EventEmitter<{ committed: [transaction: RunTransaction] }> {
  constructor(
    private readonly clock: () => number,
    private readonly database: Database,
    private readonly outbox: Outbox,
  ) {
    super();
  }

  /** `work` runs again if its transaction loses a deadlock. */
  async write<T>(work: (transaction: RunTransaction) => Promise<T>): Promise<T> {
    for (let tries = 1; ; tries++) {
      try {
        return await this.commit(work);
      } catch (error) {
        if (tries === MOST_TRIES || !isUnavailable(error) || !isDeadlock(error.cause)) throw error;
      }
    }
  }

  private async commit<T>(work: (transaction: RunTransaction) => Promise<T>): Promise<T> {
    const { transaction, result } = await this.database.pipelined(async (sql, last) => {
      const begun = new RunTransaction(sql, new Date(this.clock()));
      const done = await work(begun);
      const { statements, publish } = this.outbox.stage(begun.events);
      begun.afterCommit.push(publish);
      last.push(
        ...begun.lastWrites,
        ...updatesOf([...begun.changed]),
        ...statements,
        ...grantsOfFreeSlots([...begun.groups.values()]),
      );
      return { transaction: begun, result: done };
    });
    for (const step of transaction.afterCommit) step();
    this.emit('committed', transaction);
    return result;
  }
}
