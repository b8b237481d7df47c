import { StepError } from '@penstock/graph';
import { printJson, type JsonObject } from '@penstock/json';
import type { Database } from '@penstock/service-kit';
import type { SubjectAction, SubjectsPort } from '../../engines/graph/ports';
import type { RunIdentity } from '../../runs/store/run';
import type { RunStore } from '../../runs/store/run-store';
import type { Catalog } from '../../shared/catalog/catalog';
import { routeEvents } from '../../shared/catalog/event-routes';
import { arrivalFrom, type EventIntake } from '../../triggers/events/intake';
import { appendEntries, readSubject, registerSubjects, subjectsWithKey } from './store';

const ORDER = 'order';
const STATUS_CHANGED = 'SubjectStatusChanged';

interface SubjectActionsDependencies {
  database: Database;
  runStore: RunStore;
  catalog: Catalog;
  intake: EventIntake;
}

/** What a run's nodes do to subjects. With the same effect key, doing one again changes nothing. */
export class SubjectActions implements SubjectsPort {
  constructor(private readonly deps: SubjectActionsDependencies) {}

  async perform(run: RunIdentity, action: SubjectAction, effect: string): Promise<JsonObject> {
    if (action.kind === 'apply-order-status') return this.applyOrderStatus(run, action, effect);
    const { id: runId, organizationId, spec } = run;
    if (!spec.subject) {
      throw new StepError('missing_value', 'The run has no subject. Start it with one');
    }
    const { type, id } = spec.subject;
    await this.deps.runStore.write<unknown>((transaction) =>
      action.kind === 'write-status'
        ? appendEntries(transaction, [
            { organizationId, subject: { type, id }, entry: action.entry, runId, effect },
          ])
        : registerSubjects(transaction, [
            { organizationId, subject: { type, id, keys: { [action.key]: action.value } } },
          ]),
    );
    return {};
  }

  private async applyOrderStatus(
    run: RunIdentity,
    { key, value, entry }: SubjectAction<'apply-order-status'>,
    effect: string,
  ): Promise<JsonObject> {
    const { runStore, catalog, intake } = this.deps;
    const { id: runId, organizationId } = run;
    const order = await this.findOrder(organizationId, key, value);
    const subject = { type: order.type, id: order.id };
    const changed = { eventType: STATUS_CHANGED, payload: { subject: order, ...entry } };
    const events = await routeEvents(catalog, { organizationId }, [changed]);
    await runStore.write(async (transaction) => {
      const written = await appendEntries(transaction, [
        { organizationId, subject, entry, runId, effect },
      ]);
      if (written > 0) {
        await intake.store(transaction, [{ ...arrivalFrom(run, effect, events), subject }]);
      }
    });
    return { subject };
  }

  private findOrder(organizationId: string, key: string, value: string) {
    const wanted = `the ${key} ${printJson(value)}`;
    return this.deps.database.use(async (sql) => {
      const [id, other] = await subjectsWithKey(sql, organizationId, { type: ORDER, key, value });
      if (other !== undefined) {
        throw new StepError(
          'ambiguous_match',
          `Several orders have ${wanted}, such as ${id} and ${other}`,
        );
      }
      const order =
        id === undefined ? undefined : await readSubject(sql, organizationId, ORDER, id);
      // A webhook may outrun its order.
      if (!order) throw new StepError('no_match', `No order has ${wanted}`, { retryable: true });
      return order;
    });
  }
}
