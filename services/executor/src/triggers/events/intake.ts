import type { SubjectDocument } from '@penstock/api';
import type { StatusEntry } from '@penstock/graph';
import { isJsonObject, printJson } from '@penstock/json';
import { Batcher, derivedId, givenRows, type Trace } from '@penstock/service-kit';
import type { Watches } from '../../features/resources/watches';
import { appendEntries, registerSubjects } from '../../features/subjects/store';
import type { Admission, Draft } from '../../runs/admission/admission';
import {
  chainAfter,
  traceOf,
  type Chain,
  type EventFacts,
  type RunIdentity,
} from '../../runs/store/run';
import type { Ledger } from '../../runs/store/run-store';
import type { Change } from '../../runs/store/transaction';
import type { RoutedEvent } from '../../shared/catalog/event-routes';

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
  query?: EventFacts['query'];
  subject?: SubjectDocument | null | undefined;
  statusEntries?: StatusEntry[];
  correlationId?: string | null | undefined;
  chain?: Chain;
  /** What the first event is about, and who caused it, for the runs that wait on that. */
  resources?: string[] | null | undefined;
  author?: string | null | undefined;
}

/** Events that a run gives rise to. They carry on its subject, its trace and its chain. */
export function arrivalFrom(run: RunIdentity, id: string, events: RoutedEvent[]): Arrival {
  const { organizationName, subject, correlationId, chain } = run.facts;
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
  private readonly batcher: Batcher<Arrival>;

  constructor(
    ledger: Ledger,
    private readonly admission: Admission,
    private readonly watches: Watches,
  ) {
    this.batcher = new Batcher((arrivals) =>
      ledger.write((change) => this.store(change, arrivals)),
    );
  }

  /** Resolves once the arrival is safe. `bytes` is roughly its size. */
  accept(arrival: Arrival, bytes: number): Promise<void> {
    return this.batcher.add(arrival, bytes);
  }

  /** Stores arrivals as part of a change. */
  async store(change: Change, arrivals: Arrival[]): Promise<void> {
    const unseen = await insertEvents(
      change,
      arrivals.flatMap((each) => eventsOf(each).slice(0, 1)),
    );
    // Taking the id out passes over an arrival that came twice in this batch.
    const fresh = arrivals.filter((each) => unseen.delete(`${each.organizationId}/${each.id}`));
    await insertEvents(
      change,
      fresh.flatMap((each) => eventsOf(each).slice(1)),
    );

    const about = fresh.flatMap(({ subject, ...rest }) => (subject ? { ...rest, subject } : []));
    await registerSubjects(change, about);
    await appendEntries(
      change,
      about.flatMap((each) => (each.statusEntries ?? []).map((entry) => ({ ...each, entry }))),
    );
    await this.watches.hear(change, fresh);
    await this.admission.admit(change, fresh.flatMap(eventsOf).flatMap(draftsOf));
  }
}

interface Event extends RoutedEvent {
  id: string;
  arrival: Arrival;
}

function eventsOf(arrival: Arrival): Event[] {
  return arrival.events.map((event, index) => ({
    ...event,
    id: index === 0 ? arrival.id : derivedId(arrival.organizationId, `${arrival.id}/${index}`),
    arrival,
  }));
}

function draftsOf({ id, type, payload, trigger, pipelines, arrival }: Event): Draft[] {
  const {
    organizationId,
    organizationName,
    startedBy,
    trace,
    headers = {},
    query,
    chain,
  } = arrival;
  return pipelines.map((pipeline) => ({
    organizationId,
    organizationName,
    pipeline,
    trigger,
    // A graph's data is an object.
    input: pipeline.code || isJsonObject(payload) ? payload : { body: payload },
    cause: causeOfEvent(id),
    event: { id, type, headers, ...(query && { query }) },
    subject: arrival.subject ?? null,
    correlationId: arrival.correlationId || null,
    startedBy,
    trace,
    chain,
    unattended: true,
  }));
}

/** Gives "<organization id>/<id>" for each event that was not there already. */
async function insertEvents({ sql, now }: Change, events: Event[]): Promise<Set<string>> {
  if (events.length === 0) return new Set();
  const { source, values } = givenRows(events, {
    organization_id: ['uuid', ({ arrival }) => arrival.organizationId],
    id: ['text', ({ id }) => id],
    type: ['text', ({ type }) => type],
    payload: ['line', ({ payload }) => printJson(payload)],
    received_at: ['timestamptz', () => now],
    webhook_id: ['uuid', ({ arrival }) => arrival.webhookId],
    turn: ['int', (_, index) => index],
  });
  // In the key's order, so that two replicas with the same events cannot deadlock.
  const inserted: { key: string }[] = await sql.query(
    `insert into events select organization_id, id, type, payload, received_at, webhook_id from ${source}
     order by organization_id, id, turn
     on conflict do nothing returning organization_id || '/' || id as key`,
    values,
  );
  return new Set(inserted.map(({ key }) => key));
}
