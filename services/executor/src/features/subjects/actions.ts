import { StepError, type Action } from '@penstock/graph';
import { printJson, type JsonObject } from '@penstock/json';
import type { Database } from '@penstock/service-kit';
import type { RunIdentity } from '../../runs/store/run';
import type { Ledger } from '../../runs/store/run-store';
import type { Catalog } from '../../shared/catalog/catalog';
import { routeEvents } from '../../shared/catalog/event-routes';
import { arrivalFrom, type EventIntake } from '../../triggers/events/intake';
import { appendEntries, readSubject, registerSubjects, subjectsWithKey } from './store';

const ORDER = 'order';
const STATUS_CHANGED = 'SubjectStatusChanged';

type Kind = 'write-status' | 'set-subject-key' | 'apply-order-status';

export type SubjectAction<Which extends Kind = Kind> = Extract<Action, { kind: Which }>;

interface Parts {
  database: Database;
  ledger: Ledger;
  catalog: Catalog;
  intake: EventIntake;
}

/** What a run's nodes do to subjects. With the same effect key, doing one again changes nothing. */
export class SubjectActions {
  constructor(private readonly parts: Parts) {}

  async perform(run: RunIdentity, action: SubjectAction, effect: string): Promise<JsonObject> {
    if (action.kind === 'apply-order-status') return this.applyOrderStatus(run, action, effect);
    const { id: runId, organizationId, facts } = run;
    if (!facts.subject) {
      throw new StepError('missing_value', 'The run has no subject. Start it with one');
    }
    const { type, id } = facts.subject;
    await this.parts.ledger.write<unknown>((change) =>
      action.kind === 'write-status'
        ? appendEntries(change, [
            { organizationId, subject: { type, id }, entry: action.entry, runId, effect },
          ])
        : registerSubjects(change, [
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
    const { ledger, catalog, intake } = this.parts;
    const { id: runId, organizationId } = run;
    const order = await this.findOrder(organizationId, key, value);
    const subject = { type: order.type, id: order.id };
    const changed = { eventType: STATUS_CHANGED, payload: { subject: order, ...entry } };
    const events = await routeEvents(catalog, { organizationId }, [changed]);
    await ledger.write(async (change) => {
      const written = await appendEntries(change, [
        { organizationId, subject, entry, runId, effect },
      ]);
      if (written > 0) {
        await intake.store(change, [{ ...arrivalFrom(run, effect, events), subject }]);
      }
    });
    return { subject };
  }

  private findOrder(organizationId: string, key: string, value: string) {
    const wanted = `the ${key} ${printJson(value)}`;
    return this.parts.database.use(async (sql) => {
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
      if (!order) throw new StepError('no_match', `No order has ${wanted}`, { passing: true });
      return order;
    });
  }
}
