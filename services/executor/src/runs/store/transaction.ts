import { create } from '@bufbuild/protobuf';
import { EventSchema, RunKind, RUNS_CONTROLLED_EVENT, timestampOf } from '@penstock/api';
import { printJson, type Json, type JsonObject } from '@penstock/json';
import {
  changeMadeEvent,
  derivedId,
  type MemberCall,
  type Trace,
  type TracedEvent,
} from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import type { Lane } from './concurrency-groups';
import type { RunNotes } from './metadata';
import { selectRuns } from './rows';
import { documentOf, traceOf, type Run, type RunState } from './run';
import { runCardOf } from './surfaces';

/** One transaction on the ledger. What it gathers is written when its work is done. */
export class Change {
  /** How many runs it has inserted. */
  added = 0;
  readonly changed = new Set<Run>();
  readonly news: TracedEvent[] = [];
  /** The lanes in which a slot or a run may have come free, by id. */
  readonly lanes = new Map<string, Lane>();
  readonly afterCommit: (() => void)[] = [];

  constructor(
    readonly sql: EntityManager,
    readonly now: Date,
  ) {}

  /** Locks the runs until the transaction ends. */
  lock(ids: string[]): Promise<Run[]> {
    return selectRuns(this.sql, 'id = any($1) order by id for update', [ids]);
  }

  /** Locks the runs, and gives those that have not ended. */
  async lockLive(ids: string[]): Promise<Run[]> {
    // The stage is tested here, so that the search goes by id whatever the statistics say.
    const runs = await this.lock(ids);
    return runs.filter(({ stage }) => stage !== null);
  }

  /** Changes a locked run in a way that users do not see. */
  amend(run: Run, state: Partial<RunState>): void {
    this.changed.add(Object.assign(run, state));
  }

  /** Changes a locked run, and tells of it with an event of this type. */
  revise(run: Run, type: string, state: Partial<RunState>): void {
    this.amend(run, state);
    run.revision++;
    this.tell(run, type);
  }

  tell(run: Run, type: string, input: Json = null, at = this.now): void {
    const { id: runId, organizationId, pipelineId, revision } = run;
    const runJson = printJson(documentOf(run, input));
    const value = {
      runId,
      pipelineId,
      kind: RunKind.DURABLE,
      runJson,
      revision,
      card: runCardOf(run),
      ...run.facts.chain,
    };
    const event = create(EventSchema, {
      id: derivedId(runId, `revision ${revision}`),
      organizationId,
      type,
      occurredAt: timestampOf(at),
      detail: { case: 'runChanged', value },
    });
    this.news.push({ event, trace: traceOf(run) });
  }

  /** Changes a locked run's notes. With a `type`, an event tells of it. */
  note(run: Run, notes: RunNotes, type?: string): void {
    const state = { notes: { ...run.notes, ...notes } };
    if (type) this.revise(run, type, state);
    else this.amend(run, state);
  }

  audit(call: MemberCall, action: string, run: Run, more: JsonObject = {}): void {
    this.auditAs(call, action, run.id, { pipeline: run.facts.pipelineKey, ...more });
  }

  auditAs(
    call: { caller: { organizationId: string; actor: string }; trace: Trace },
    action: string,
    target: string,
    detail: JsonObject,
  ): void {
    const made = { organizationId: call.caller.organizationId, action, target, detail };
    const event = changeMadeEvent(RUNS_CONTROLLED_EVENT, call, this.now, made);
    this.news.push({ event, trace: call.trace });
  }
}
