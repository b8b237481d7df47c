import type { SubjectDocument } from '@penstock/api';
import type { StatusEntry } from '@penstock/graph';
import { isJsonObject, printJson } from '@penstock/json';
import {
  derivedId,
  execute,
  givenRows,
  SizedBatcher,
  type Redactor,
  type Trace,
} from '@penstock/service-kit';
import type { Admission, Draft } from '../../runs/admission/admission';
import { subjectName } from '../../runs/store/erasure';
import {
  chainAfter,
  traceOf,
  type Chain,
  type EventSpec,
  type RunIdentity,
} from '../../runs/store/run';
import type { RunStore } from '../../runs/store/run-store';
import type { RunTransaction } from '../../runs/store/transaction';
import type { Catalog } from '../../shared/catalog/catalog';
import type { RoutedEvent } from '../../shared/catalog/event-routes';
import { redactedEntry } from '../../shared/records/redaction';

/** Events that are stored together or not at all, and what they say of their subject. */
export interface Arrival {
  organizationId: string;
  organizationName: string;
  /** The first event's id. If it has been seen before, the whole arrival changes nothing. */
  id: string;
  events: RoutedEvent[];
  startedBy: string;
  trace: Trace;
  webhookId?: string;
  headers?: Record<string, string>;
  query?: EventSpec['query'];
  subject?: SubjectDocument | null | undefined;
  statusEntries?: StatusEntry[];
  correlationId?: string | null | undefined;
  chain?: Chain;
  /** What the first event is about, and who caused it, for the runs that wait on that. */
  resources?: string[] | null | undefined;
  author?: string | null | undefined;
  /** That of the run which gives rise to it, if that has one. */
  redactor?: Redactor | undefined;
}

/** What a feature does with new events. It commits with them, or not at all. */
export type ArrivalHook = (transaction: RunTransaction, arrivals: Arrival[]) => Promise<void>;

/** Events that a run gives rise to. They carry on its subject, its trace and its chain. */
export function arrivalFrom(run: RunIdentity, id: string, events: RoutedEvent[]): Arrival {
  const { organizationName, subject, correlationId, chain } = run.spec;
  return {
    organizationId: run.organizationId,
    organizationName,
    id,
    events,
    startedBy: `run:${run.id}`,
    trace: traceOf(run),
    // Without the keys that the run was started with, which may have changed since.
    subject: subject && { type: subject.type, id: subject.id },
    correlationId,
    chain: chainAfter(run.id, chain),
  };
}

export const causeOfEvent = (id: string) => `event/${id}`;

/** Stores events, and queues the runs that they start in the same transaction. */
export class EventIntake {
  private readonly batcher: SizedBatcher<Arrival>;

  constructor(
    runStore: RunStore,
    private readonly catalog: Catalog,
    private readonly admission: Admission,
    private readonly hooks: ArrivalHook[],
  ) {
    this.batcher = new SizedBatcher((arrivals) =>
      runStore.write((transaction) => this.store(transaction, arrivals)),
    );
  }

  /** Resolves once the arrival is safe. `bytes` is roughly its size. */
  async accept(arrival: Arrival, bytes: number): Promise<void> {
    // Here, an outage of the registry fails only this arrival, and not its whole batch.
    await this.catalog.environment(arrival);
    return this.batcher.add(arrival, bytes);
  }

  /** Stores arrivals as part of a transaction. */
  async store(transaction: RunTransaction, given: Arrival[]): Promise<void> {
    const arrivals = await Promise.all(given.map((arrival) => this.withRedactor(arrival)));
    const all = arrivals.map((arrival) => ({ arrival, events: eventsOf(arrival) }));
    const unseen = await insertEvents(
      transaction,
      all.flatMap(({ events }) => events.slice(0, 1)),
    );
    // Taking the id out passes over an arrival that came twice in this batch.
    const fresh = all.filter(({ arrival }) =>
      unseen.delete(`${arrival.organizationId}/${arrival.id}`),
    );
    await insertEvents(
      transaction,
      fresh.flatMap(({ events }) => events.slice(1)),
    );

    const freshArrivals = fresh.map(({ arrival }) => arrival);
    for (const hook of this.hooks) await hook(transaction, freshArrivals);
    const drafts = fresh.flatMap(({ events }) => events).flatMap(draftsOf);
    await this.admission.admit(transaction, drafts, { areNew: true });
  }

  private async withRedactor(arrival: Arrival): Promise<Arrival> {
    const redactor = await this.catalog.redactorFor(arrival, arrival.redactor);
    if (!redactor) return arrival;
    for (const { payload } of arrival.events) redactor.note(payload);
    redactor.note(arrival.headers).note(arrival.query);
    const statusEntries = arrival.statusEntries?.map((entry) => redactedEntry(redactor, entry));
    return { ...arrival, statusEntries, redactor };
  }
}

interface Event extends RoutedEvent {
  id: string;
  payloadJson: string;
  arrival: Arrival;
}

function eventsOf(arrival: Arrival): Event[] {
  return arrival.events.map((event, index) => ({
    ...event,
    id: index === 0 ? arrival.id : derivedId(arrival.organizationId, `${arrival.id}/${index}`),
    payloadJson: printJson(event.payload),
    arrival,
  }));
}

function draftsOf({ id, type, payload, payloadJson, trigger, pipelines, arrival }: Event): Draft[] {
  const {
    organizationId,
    organizationName,
    startedBy,
    trace,
    headers = {},
    query,
    chain,
    redactor,
  } = arrival;
  return pipelines.map((pipeline) => ({
    organizationId,
    organizationName,
    pipeline,
    trigger,
    // A graph's data is an object.
    ...(pipeline.code || isJsonObject(payload)
      ? { input: payload, inputJson: payloadJson }
      : { input: { body: payload } }),
    cause: causeOfEvent(id),
    event: { id, type, headers, ...(query && { query }) },
    subject: arrival.subject ?? null,
    correlationId: arrival.correlationId || null,
    startedBy,
    trace,
    chain,
    redactor,
    unattended: true,
  }));
}

/** Code that waits on a resource needs the real payload, and may begin to wait only later. */
function keptPayloadOf({ payload, payloadJson, arrival: { redactor, resources } }: Event): string {
  const shown = redactor?.value(payload) ?? payload;
  if (!redactor || shown === payload) return payloadJson;
  return resources?.length ? redactor.seal(payloadJson) : printJson(shown);
}

/** Gives "<organization id>/<id>" for each event that was not there already. */
async function insertEvents({ sql, now }: RunTransaction, events: Event[]): Promise<Set<string>> {
  if (events.length === 0) return new Set();
  const { source, values } = givenRows(events, {
    organization_id: ['uuid', ({ arrival }) => arrival.organizationId],
    id: ['text', ({ id }) => id],
    type: ['text', ({ type }) => type],
    payload: ['text', keptPayloadOf],
    received_at: ['timestamptz', () => now],
    webhook_id: ['uuid', ({ arrival }) => arrival.webhookId],
    subject: ['text', ({ arrival: { subject } }) => subject && subjectName(subject)],
    pipeline_keys: [
      'text',
      ({ arrival, pipelines }) =>
        arrival.webhookId && JSON.stringify(pipelines.map(({ key }) => key)),
    ],
    turn: ['int', (_, index) => index],
  });
  // In the key's order, so that two replicas with the same events cannot deadlock.
  const inserted = await execute<{ key: string }>(sql, {
    text: `insert into events select organization_id, id, type, payload, received_at, webhook_id, subject, pipeline_keys from ${source}
     order by organization_id, id, turn
     on conflict do nothing returning organization_id || '/' || id as key`,
    values,
  });
  return new Set(inserted.map(({ key }) => key));
}
