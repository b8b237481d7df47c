import { notFound } from '@penstock/api';
import { parseOwnJson, printJson, type Json } from '@penstock/json';
import { anyId, execute, givenRows, type Columns, type Statement } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { parseMetadata, printMetadata } from './metadata';
import type { Run } from './run';
import { fromStoredStage, stageSql, toStoredStage } from './stages';

/** How long a dispatcher has to hand a run over, and an eager run's runner to renew its lease. */
export const LEASE_MS = 5000;
export const LEASE = `interval '${LEASE_MS} ms'`;

const EAGER = stageSql('eager');

/** What `runOf` reads. Some columns have other names than the members that they hold. */
export const RUN_COLUMNS = `
  id, organization_id as "organizationId", pipeline_id as "pipelineId", lane as "concurrencyGroup",
  facts as spec, stage, status, revision, invocation_id as "invocationId",
  wish as "requestedAction", wish_due_at as "actionDueAt", last_failure as "lastFailure",
  dead_letter as "deadLetter", started_at as "startedAt", finished_at as "finishedAt", outcome,
  notes as metadata`;

export interface StoredRun extends Omit<Run, 'spec' | 'stage' | 'outcome' | 'metadata'> {
  spec: string;
  stage: string | null;
  outcome: string | null;
  metadata: string | null;
}

export function runOf(row: StoredRun): Run {
  return {
    ...row,
    spec: parseOwnJson(row.spec),
    stage: row.stage === null ? null : fromStoredStage(row.stage),
    lastFailure: parseOwnJson(row.lastFailure ?? 'null'),
    outcome: parseOwnJson(row.outcome ?? 'null'),
    metadata: parseMetadata(row.metadata ?? 'null'),
  };
}

/** `clauses` is what follows "where". */
export async function selectRuns(sql: EntityManager, clauses: string, values: unknown[]) {
  const rows: StoredRun[] = await sql.query(
    `select ${RUN_COLUMNS} from runs where ${clauses}`,
    values,
  );
  return rows.map(runOf);
}

export async function runsById(sql: EntityManager, ids: string[], { lock = false } = {}) {
  const text = `select ${RUN_COLUMNS} from runs where id = ${anyId(1)} ${lock ? 'order by id for update' : ''}`;
  const rows = await execute<StoredRun>(sql, { text, values: [ids] });
  return rows.map(runOf);
}

export function runsCausedBy(sql: EntityManager, organizationId: string, cause: string) {
  return selectRuns(sql, 'organization_id = $1 and cause = $2', [organizationId, cause]);
}

/** As it is shown, with `[redacted]` in the place of a redacted value. */
export async function inputJsonOf(sql: EntityManager, id: string): Promise<string> {
  const [row]: { input: string }[] = await sql.query('select input from runs where id = $1', [id]);
  if (!row) throw notFound('durable run', id);
  return row.input;
}

export async function inputOf(sql: EntityManager, id: string): Promise<Json> {
  return parseOwnJson(await inputJsonOf(sql, id));
}

const STATE_COLUMNS: Columns<Run> = {
  stage: ['text', ({ stage }) => stage && toStoredStage(stage)],
  status: ['text', (run) => run.status],
  revision: ['int', (run) => run.revision],
  invocation_id: ['text', (run) => run.invocationId],
  wish: ['text', (run) => run.requestedAction],
  wish_due_at: ['timestamptz', (run) => run.actionDueAt],
  last_failure: ['text', (run) => (run.lastFailure === null ? null : printJson(run.lastFailure))],
  error_class: ['text', ({ outcome, metadata }) => (outcome ?? metadata?.pauseReason)?.errorClass],
  dead_letter: ['text', (run) => run.deadLetter],
  started_at: ['timestamptz', (run) => run.startedAt],
  finished_at: ['timestamptz', (run) => run.finishedAt],
  outcome: ['text', (run) => printJson(run.outcome)],
  notes: ['text', (run) => printMetadata(run.metadata)],
};

export interface NewRun extends Run {
  cause: string | null;
  /** Set if no other run of its pipeline may have this id. */
  workflowId: string | null;
  /** An agent is to carry out its scenario's description. */
  isDescribed: boolean;
  /** As it is kept and shown. */
  inputJson: string;
  /** Set if the run redacts values. */
  sealed: string | undefined;
}

/** Stores runs in their order, and gives the ids of those whose cause is new. */
export async function insertRuns(sql: EntityManager, runs: NewRun[]): Promise<Set<string>> {
  const inserted = await execute<{ id: string }>(sql, insertionOf(runs));
  return new Set(inserted.map(({ id }) => id));
}

/** The same, where it is assumed that every cause is new. */
export function insertionOfNew(runs: NewRun[]): Statement {
  const { text, values } = insertionOf(runs);
  return {
    text: `with inserted as (${text}) select assume(count(*) = cardinality($1)) from inserted`,
    values,
  };
}

function insertionOf(runs: NewRun[]): Statement {
  const { names, source, values } = givenRows(runs, {
    id: ['uuid', (run) => run.id],
    organization_id: ['uuid', (run) => run.organizationId],
    pipeline_id: ['uuid', (run) => run.pipelineId],
    cause: ['text', (run) => run.cause],
    parent_id: ['uuid', (run) => run.spec.parent?.id],
    target: ['text', ({ spec: { code } }) => code && `${code.handler}/${code.key ?? ''}`],
    workflow_id: ['text', (run) => run.workflowId],
    is_described: ['boolean', (run) => run.isDescribed],
    lineage: ['uuid', (run) => run.spec.effects.lineage],
    lane: ['uuid', (run) => run.concurrencyGroup],
    facts: ['text', (run) => printJson(run.spec)],
    input: ['text', (run) => run.inputJson],
    sealed: ['text', (run) => (run.stage || run.deadLetter ? run.sealed : null)],
    ...STATE_COLUMNS,
  });
  return {
    text: `insert into runs (${names}, lease_until)
     select *, case when stage in (${stageSql('eager', 'dispatching')}) then now() + ${LEASE} end from ${source}
     on conflict do nothing returning id`,
    values,
  };
}

/** Locks runs, and assumes that their rows are in these states. */
export function lockOfUnchanged(runs: Run[]): Statement {
  const { source, values } = givenRows(runs, { id: ['uuid', (run) => run.id], ...STATE_COLUMNS });
  const stateOf = (table: string) => Object.keys(STATE_COLUMNS).map((name) => `${table}.${name}`);
  const text = `select assume(count(*) = cardinality($1)) from (
       select from runs, ${source}
       where runs.id = given.id and runs.id = ${anyId(1)}
         and (${stateOf('runs').join()}) is not distinct from (${stateOf('given').join()})
       order by runs.id for update of runs
     ) as unchanged`;
  return { text, values };
}

/** Writes the state of runs that this transaction has locked. */
export function updatesOf(runs: Run[]): Statement[] {
  if (runs.length === 0) return [];
  const { source, values } = givenRows(runs, { id: ['uuid', (run) => run.id], ...STATE_COLUMNS });
  const settings = Object.keys(STATE_COLUMNS).map((name) => `${name} = given.${name}`);
  // A run that becomes eager gets a lease. One that is handed over loses it, and is claimed next.
  const text = `update runs set ${settings.join(', ')}, lease_until = case
       when given.stage = runs.stage then lease_until
       when given.stage = ${EAGER} then now() + ${LEASE}
     end
     from ${source}
     where runs.id = given.id and runs.id = ${anyId(1)}`;
  return [{ text, values }];
}
