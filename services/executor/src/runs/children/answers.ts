import type { FinalStatus } from '@penstock/api';
import type { RuleViolation } from '@penstock/graph';
import { printJson, type Json } from '@penstock/json';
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
import type { Run } from '../store/run';
import type { RunTransaction } from '../store/transaction';
import { stepsAwaiting } from './delegations';

const LONGEST_REASON = 10_000;

/** What a caller is told of a run's end. Restate's journals hold this shape. */
export interface ChildAnswer {
  status: FinalStatus;
  output: Json;
  errorClass: string | null;
  reason: string;
  /** Unset if there are none. */
  violations?: RuleViolation[];
  /** The first step of a graph whose failure it went on from. */
  handledFailure?: string;
}

/** Gives nothing while the run is live. */
export function answerOf({ id: runId, spec, outcome, finishedAt }: Run) {
  if (!outcome) return undefined;
  const { status, errorClass, reasons, violations, handledFailure } = outcome;
  const answer: ChildAnswer = {
    status,
    output: status === 'SUCCEEDED' ? outcome.output : null,
    errorClass,
    reason: reasons.at(-1)?.slice(0, LONGEST_REASON) ?? '',
    ...(violations && { violations }),
    ...(handledFailure && { handledFailure }),
  };
  return { ...answer, runId, pipeline: spec.pipelineKey, finishedAt: finishedAt?.toISOString() };
}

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
        payload: Buffer.from(printJson(answerOf(run))),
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
