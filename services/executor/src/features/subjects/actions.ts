import { StepError, type StatusEntry } from '@penstock/graph';
import { printJson, type JsonObject } from '@penstock/json';
import type { Database } from '@penstock/service-kit';
import type { ActingRun, SubjectAction, SubjectsPort } from '../../engines/graph/ports';
import type { RunStore } from '../../runs/store/run-store';
import type { Catalog } from '../../shared/catalog/catalog';
import { routeEvents } from '../../shared/catalog/event-routes';
import { redactedEntry } from '../../shared/records/redaction';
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

  async perform(run: ActingRun, action: SubjectAction, effect: string): Promise<JsonObject> {
    if (action.kind === 'apply-order-status') return this.applyOrderStatus(run, action, effect);
    const { id: runId, organizationId, spec } = run;
    if (!spec.subject) {
      throw new StepError('missing_value', 'The run has no subject. Start it with one');
    }
    // A subject keeps its keys for good, and one that was redacted would find nothing.
    if (
      action.kind === 'set-subject-key' &&
      run.redactor &&
      run.redactor.text(action.value) !== action.value
    ) {
      throw new StepError(
        'invalid_value',
        `The key "${action.key}" would store a value that the organization redacts`,
      );
    }
    const { type, id } = spec.subject;
    await this.deps.runStore.write<unknown>((transaction) =>
      action.kind === 'write-status'
        ? appendEntries(transaction, [
            {
              organizationId,
              subject: { type, id },
              entry: toKeep(run, action.entry),
              runId,
              effect,
            },
          ])
        : registerSubjects(transaction, [
            { organizationId, subject: { type, id, keys: { [action.key]: action.value } } },
          ]),
    );
    return {};
  }

  private async applyOrderStatus(
    run: ActingRun,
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
        { organizationId, subject, entry: toKeep(run, entry), runId, effect },
      ]);
      if (written > 0) {
        await intake.store(transaction, [
          { ...arrivalFrom(run, effect, events), subject, redactor: run.redactor },
        ]);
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

function toKeep({ redactor }: ActingRun, entry: StatusEntry): StatusEntry {
  return redactor ? redactedEntry(redactor, entry) : entry;
}
