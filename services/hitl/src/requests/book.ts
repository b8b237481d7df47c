import { EventEmitter } from 'node:events';
import {
  REQUEST_EVENTS,
  requestOutcome,
  REQUESTS_CONTROLLED_EVENT,
  timestampOf,
  type Request,
} from '@penstock/api';
import { printJson, type JsonObject } from '@penstock/json';
import {
  changeMadeEvent,
  childTrace,
  derivedId,
  traceFrom,
  type Database,
  type NewEvent,
  type Outbox,
  type Pipeline,
  type ServiceContext,
  type Trace,
  type TracedEvent,
} from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { outcomeSignals, type Signals } from './run-signals';
import { savingOf, type Stored } from './store';
import { removeParts } from './widget-parts';
import { takeWatches } from './widget-submits';

interface BookDependencies {
  database: Database;
  outbox: Outbox;
  signals: Signals;
}

type Changes = Partial<Omit<Request, '$typeName'>>;

/** One transaction on requests. */
export interface Entry {
  sql: EntityManager;
  now: Date;
  /** Changes a new or locked request, and emits an event of this type. */
  revise(stored: Stored, type: string, changes: Changes, key?: string): Promise<void>;
  close(stored: Stored, status: string, changes: Changes): Promise<void>;
  /** Sends a closed request's outcome to its run. */
  signal(stored: Stored): Promise<void>;
  /** Wakes the steps that wait for a widget's submits. */
  wake(stored: Stored): Promise<void>;
  emit(event: TracedEvent): void;
  audit(by: { actor: string; trace: Trace }, action: string, of: Stored, detail?: JsonObject): void;
}

/**
 * The one way to write a request: its row, its events and the signal to its run commit together or
 * not at all.
 */
export class Book extends EventEmitter<{ committed: [] }> {
  constructor(
    private readonly context: ServiceContext,
    private readonly deps: BookDependencies,
  ) {
    super();
  }

  async write<T>(work: (entry: Entry) => Promise<T>): Promise<T> {
    const { database, outbox } = this.deps;
    const afterCommit: (() => void)[] = [];
    const result = await database.pipelined(async (sql, { send, last }) => {
      const events: TracedEvent[] = [];
      const done = await work(this.entryOf({ sql, send }, events, afterCommit));
      const { statements, publish } = outbox.stage(events);
      last.push(...statements);
      afterCommit.push(publish);
      return done;
    });
    for (const step of afterCommit) step();
    this.emit('committed');
    return result;
  }

  private entryOf(
    { sql, send }: { sql: EntityManager; send: Pipeline['send'] },
    events: TracedEvent[],
    afterCommit: (() => void)[],
  ): Entry {
    const now = new Date(this.context.clock());
    const revise: Entry['revise'] = async (stored, type, changes, key) => {
      Object.assign(stored.request, changes).revision++;
      send(savingOf(stored, key));
      // A span that is never ended is never exported.
      const { span, below } = this.startSpan(stored, type);
      afterCommit.push(() => span.end());
      events.push({ event: eventOf(stored, type, now), trace: below });
    };
    const signal: Entry['signal'] = async (stored) => {
      afterCommit.push(await this.deps.signals.add(sql, outcomeSignals(stored)));
    };
    const wake: Entry['wake'] = async ({ request }) => {
      afterCommit.push(await this.deps.signals.add(sql, await takeWatches(sql, request.id)));
    };
    return {
      sql,
      now,
      revise,
      signal,
      wake,
      emit: (event) => void events.push(event),
      close: async (stored, status, changes) => {
        const closed = { ...changes, status, closedAt: timestampOf(now) };
        await revise(stored, REQUEST_EVENTS.responded, closed);
        await signal(stored);
        if (!stored.request.spec?.widget) return;
        // An answer that needs a permission authorizes a change, which is checked against the page.
        if (!stored.request.spec.permission) await removeParts(sql, stored.request.id);
        await wake(stored);
      },
      audit({ actor, trace }, action, { organizationId, request }, detail) {
        const made = { organizationId, action, target: request.id, detail };
        const call = { caller: { actor }, trace };
        events.push({ event: changeMadeEvent(REQUESTS_CONTROLLED_EVENT, call, now, made), trace });
      },
    };
  }

  private startSpan({ request, inside }: Stored, type: string) {
    const attributes = {
      'penstock.request.id': request.id,
      'penstock.request.status': request.status,
      'penstock.run.id': inside.run?.id,
    };
    const parent = traceFrom((name) => inside.trace[name]);
    const span = this.context.tracer.startSpan(type, { attributes }, parent);
    return { span, below: childTrace(span, parent) };
  }
}

export function eventOf(
  { organizationId, request, inside }: Stored,
  type: string,
  now: Date,
): NewEvent {
  const { id: runId, pipelineId, rootId, depth } = inside.run ?? {};
  const outcomeJson = printJson(requestOutcome(request));
  const value = { requestId: request.id, runId, pipelineId, rootId, depth, outcomeJson };
  return {
    id: derivedId(request.id, `revision ${request.revision}`),
    organizationId,
    type,
    occurredAt: timestampOf(now),
    detail: { case: 'requestChanged', value },
  };
}
