import { stepSignal } from '@penstock/restate';
import type { RestateClient } from '@penstock/restate/client';
import { repeat, type Database, type Loop, type ServiceContext } from '@penstock/service-kit';
import type { EndHook } from '../../runs/ending/ending';
import { sendSignal } from '../../shared/restate/relay';
import type { ArrivalHook } from '../../triggers/events/intake';
import { addMentions, filedAs } from './store';

const BATCH_WATCHES = 200;

/**
 * Wakes the steps that wait on a resource, at least once, through any crash. The signal carries
 * nothing: a step reads its events itself, so one that comes twice or late does no harm.
 */
export class Watches {
  private readonly loop: Loop;

  constructor(
    { log }: ServiceContext,
    private readonly deps: { database: Database; restate: RestateClient },
  ) {
    this.loop = repeat({ task: 'wake waiting steps', log, pauseMs: 500 }, () => this.round());
  }

  /** Files new events under the resources that they name. */
  readonly onArrival: ArrivalHook = async (transaction, arrivals) => {
    const mentions = arrivals.flatMap(
      ({ organizationId, id, events: [first], startedBy, author, resources: named }) => {
        const resources = [...new Set(named)];
        const event = {
          organizationId,
          eventId: id,
          type: first?.type ?? '',
          source: startedBy,
          author: author ?? '',
        };
        const filed = [...new Set(resources.map(filedAs))];
        return filed.map((resource) => ({ ...event, resource, resources }));
      },
    );
    if (mentions.length > 0 && (await addMentions(transaction.sql, mentions, transaction.now))) {
      transaction.afterCommit.push(() => this.loop.wake());
    }
  };

  /** A run that has not succeeded may have left steps waiting, and so may a graph whose wait has timed out. */
  readonly onRunsEnded: EndHook = async ({ lastWrites }, ends) => {
    const ids = ends.flatMap(({ run }) =>
      run.invocationId && !(run.spec.code && run.status === 'SUCCEEDED') ? run.id : [],
    );
    if (ids.length > 0) {
      lastWrites.push({ text: 'delete from watches where run_id = any($1)', values: [ids] });
    }
  };

  close(): Promise<void> {
    return this.loop.close();
  }

  private async round() {
    const { database, restate } = this.deps;
    if (!database.isOpen) return 'later';
    const due = await database.query<{ runId: string; step: number; invocationId: string }>(
      `select run_id as "runId", step, invocation_id as "invocationId"
       from watches join runs on id = run_id where is_due and invocation_id is not null
       limit ${BATCH_WATCHES}`,
    );
    if (due.length === 0) return 'idle';
    await Promise.all(
      due.map(({ invocationId, step }) =>
        sendSignal(restate, { invocationId, name: stepSignal(step) }),
      ),
    );
    await database.query(
      'delete from watches where (run_id, step) in (select * from unnest($1::uuid[], $2::int[]))',
      [due.map(({ runId }) => runId), due.map(({ step }) => step)],
    );
    return 'now';
  }
}
