import { answerSignal } from '@penstock/restate';
import type { RestateClient } from '@penstock/restate/client';
import {
  Queue,
  workOn,
  type Database,
  type Loop,
  type ServiceContext,
} from '@penstock/service-kit';
import { sendSignal } from '../../shared/restate/relay';
import type { EndHook } from '../ending/ending';
import { answerTexts } from '../store/answer';
import type { Run } from '../store/run';
import type { RunTransaction } from '../store/transaction';
import { stepsAwaiting } from './delegations';

/** Gets the end of each run to the steps that wait for it, at least once, through any crash. */
export class Answers {
  private readonly queue: Queue;
  private readonly loop: Loop;

  constructor(context: ServiceContext, database: Database, restate: RestateClient) {
    this.queue = new Queue(database, 'answers');
    this.loop = workOn(this.queue, context, 'answer parents', ({ headers, payload }) => {
      const { awakeableId, invocationId = '', signal: name = '' } = headers;
      if (awakeableId) return restate.answerAwakeable(awakeableId, 'resolve', payload);
      return sendSignal(restate, {
        invocationId,
        name,
        valueJson: Buffer.from(payload).toString(),
      });
    });
  }

  /** A graph's step waits on an awakeable, and a helper on a signal. */
  async add(transaction: RunTransaction, runs: Run[]): Promise<void> {
    const ended = runs.filter(({ outcome }) => outcome);
    const steps = await stepsAwaiting(
      transaction.sql,
      ended.flatMap(({ id, metadata }) => (metadata?.isAwaited ? id : [])),
    );
    const textOf = await answerTexts(transaction.sql, ended, transaction.sealedAnswers);
    const jobs = ended.flatMap((run) => {
      const awakeableId = run.spec.parent?.awakeableId;
      const addresses: Record<string, string>[] = steps
        .filter(({ runId }) => runId === run.id)
        .map(({ invocationId, callerId, step }) => ({
          invocationId,
          signal: answerSignal(callerId, step),
        }));
      if (awakeableId) addresses.push({ awakeableId });
      return addresses.map((headers) => ({
        headers,
        payload: Buffer.from(textOf(run)),
      }));
    });
    await this.queue.add(transaction.sql, jobs);
    if (jobs.length > 0) transaction.afterCommit.push(() => this.loop.wake());
  }

  readonly onRunsEnded: EndHook = (transaction, ends) =>
    this.add(
      transaction,
      ends.map(({ run }) => run),
    );

  close(): Promise<void> {
    return this.loop.close();
  }
}
