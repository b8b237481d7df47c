import { RunKind, RUNS_CONTROLLED_EVENT, timestampOf } from '@penstock/api';
import { printJson, type JsonObject } from '@penstock/json';
import {
  changeMadeEvent,
  derivedId,
  type MemberCall,
  type NewEvent,
  type Statement,
  type Trace,
  type TracedEvent,
} from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import type { ConcurrencyGroup } from './concurrency-groups';
import type { ClaimedRun } from './engine';
import type { RunMetadata } from './metadata';
import { lockOfUnchanged, runsById } from './rows';
import { toRunDocument, traceOf, type Run } from './run';
import { transition, type RunEvent, type Transition } from './state-machine';
import { runCardOf } from './surfaces';

/** One transaction on the run store. What it gathers is written when its work is done. */
export class RunTransaction {
  /** How many runs it has put in the queue. */
  queued = 0;
  /**
   * The runs that it has leased to this replica's dispatcher, on accepting them or on freeing a
   * slot.
   */
  readonly leased: ClaimedRun[] = [];
  readonly changed = new Set<Run>();
  /** Those that it has ended, and the dead letters that it has settled. */
  readonly closed = new Set<Run>();
  readonly events: TracedEvent[] = [];
  /** The concurrency groups in which a slot or a run may have come free, by id. */
  readonly groups = new Map<string, ConcurrencyGroup>();
  /** Writes whose results nothing needs. They are sent with the commit, which saves a wait for each. */
  readonly lastWrites: Statement[] = [];
  /** The real answers of the children that it has ended, sealed, by run id. */
  readonly sealedAnswers = new Map<string, string>();
  readonly afterCommit: (() => void)[] = [];

  constructor(
    readonly sql: EntityManager,
    readonly now: Date,
    /**
     * Sends a statement that checks, with the SQL function `assume`, what the transaction goes on to
     * take for granted. That saves waiting for Postgres. It is unset when the transaction is repeated.
     */
    readonly assume: ((check: Statement) => void) | undefined,
  ) {}

  /** Locks runs that are most likely still as this process last saw them, without reading them. */
  async lockKnown(known: Run[]): Promise<Run[]> {
    if (!this.assume) return this.lock(known.map(({ id }) => id));
    this.assume(lockOfUnchanged(known));
    return known.map((run) => ({ ...run }));
  }

  /** Locks the runs until the transaction ends. */
  lock(ids: string[]): Promise<Run[]> {
    return runsById(this.sql, ids, { lock: true });
  }

  /** Locks the runs, and gives those that have not ended. */
  async lockLive(ids: string[]): Promise<Run[]> {
    // The stage is tested here, so that the search goes by id whatever the statistics say.
    const runs = await this.lock(ids);
    return runs.filter(({ stage }) => stage !== null);
  }

  /** Takes a locked run through the state machine, and says whether the event changed it. */
  apply(run: Run, event: RunEvent): boolean {
    const next = transition(run, event, this.now);
    if (next) this.update(run, next);
    if (next && run.stage === null) this.closed.add(run);
    return next !== undefined;
  }

  /** Adds to a locked run's metadata. With `emits`, a lifecycle event of that type tells of it. */
  annotate(run: Run, metadata: RunMetadata, emits?: string): void {
    this.update(run, { changes: { metadata: { ...run.metadata, ...metadata } }, emits });
  }

  /** Adds a lifecycle event that has the run as it is now. */
  emit(run: Run, type: string, inputJson = 'null', at = this.now): void {
    const { id: runId, organizationId, pipelineId, revision } = run;
    // Only ids and names come before the input, which has been printed already.
    const runJson = printJson(toRunDocument(run)).replace(
      '"input":null',
      () => `"input":${inputJson}`,
    );
    const value = {
      runId,
      pipelineId,
      kind: RunKind.DURABLE,
      runJson,
      revision,
      card: runCardOf(run),
      ...run.spec.chain,
    };
    const event: NewEvent = {
      id: derivedId(runId, `revision ${revision}`),
      organizationId,
      type,
      occurredAt: timestampOf(at),
      detail: { case: 'runChanged', value },
    };
    this.events.push({ event, trace: traceOf(run) });
  }

  audit(call: MemberCall, action: string, run: Run, more: JsonObject = {}): void {
    this.auditAs(call, action, run.id, { pipeline: run.spec.pipelineKey, ...more });
  }

  auditAs(
    call: { caller: { organizationId: string; actor: string }; trace: Trace },
    action: string,
    target: string,
    detail: JsonObject,
  ): void {
    const made = { organizationId: call.caller.organizationId, action, target, detail };
    const event = changeMadeEvent(RUNS_CONTROLLED_EVENT, call, this.now, made);
    this.events.push({ event, trace: call.trace });
  }

  private update(run: Run, { changes, emits }: Transition): void {
    this.changed.add(Object.assign(run, changes));
    if (!emits) return;
    run.revision++;
    this.emit(run, emits);
  }
}
