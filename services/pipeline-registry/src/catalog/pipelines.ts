import {
  BUILT_IN_PIPELINES,
  isGate,
  notFound,
  timestampOf,
  type CodeState,
  type ConcurrencyDocument,
  type IndexDocument,
} from '@penstock/api';
import type { Page } from '@penstock/service-kit';
import { And, Between, EntitySchema, In, IsNull, Not, type EntityManager } from 'typeorm';
import { validate as isUuid } from 'uuid';
import { columns, pageByKey } from '../changes/columns';

export interface PipelineRow {
  id: string;
  organizationId: string;
  key: string;
  name: string;
  trigger: string;
  enabled: boolean;
  /** Null if it has not been set, and so follows the trigger. */
  gate: boolean | null;
  held: boolean;
  concurrency: ConcurrencyDocument | null;
  index: IndexDocument;
  candidate: CandidateState | null;
  /** Null for a graph. */
  codeState: CodeState | null;
  codeCause: string;
  codeTriggers: string[];
  version: number;
  etag: string;
  createdAt: Date;
  updatedAt: Date;
}

/** Its definition is the version with the negative of its number. Stored rows hold this shape. */
export interface CandidateState {
  number: number;
  /** Whether that version's tests are to replace the pipeline's. */
  hasOwnTests: boolean;
  /** It has taken the place of another, which is the one that a reviewer may have read. */
  isReplacement: boolean;
  percent: number;
  activePercent: number;
  author: string;
  baseVersion: number;
  reviewId: string;
  approvedBy: string;
  createdAt: string;
}

export interface VersionRow {
  pipelineId: string;
  version: number;
  definition: string;
  /** A JSON list. */
  tests: string;
  /** That of the graph language when this version was saved. */
  edition: number;
  createdBy: string;
  createdAt: Date;
}

export const Pipelines = new EntitySchema<PipelineRow>({
  name: 'pipelines',
  columns: {
    id: columns.id,
    organizationId: columns.organizationId,
    key: columns.text,
    name: columns.text,
    trigger: columns.text,
    enabled: { type: 'boolean' },
    gate: { type: 'boolean', nullable: true },
    held: { type: 'boolean' },
    concurrency: { type: 'json', nullable: true },
    index: { type: 'json' },
    candidate: { type: 'json', nullable: true },
    codeState: { type: 'text', name: 'code_state', nullable: true },
    codeCause: { type: 'text', name: 'code_cause' },
    codeTriggers: { type: 'text', name: 'code_triggers', array: true },
    version: { type: 'integer' },
    etag: columns.text,
    createdAt: columns.createdAt,
    updatedAt: columns.updatedAt,
  },
});

export const Versions = new EntitySchema<VersionRow>({
  name: 'pipeline_versions',
  columns: {
    pipelineId: { type: 'uuid', name: 'pipeline_id', primary: true },
    version: { type: 'integer', primary: true },
    definition: columns.text,
    tests: columns.text,
    edition: { type: 'integer' },
    createdBy: { type: 'text', name: 'created_by' },
    createdAt: columns.createdAt,
  },
});

/** By id or key. */
export async function findPipeline(sql: EntityManager, organizationId: string, reference: string) {
  const byId =
    isUuid(reference) && (await sql.findOneBy(Pipelines, { organizationId, id: reference }));
  return byId || sql.findOneBy(Pipelines, { organizationId, key: reference });
}

export async function getPipeline(sql: EntityManager, organizationId: string, reference: string) {
  const row = await findPipeline(sql, organizationId, reference);
  if (!row) throw notFound('pipeline', reference);
  return row;
}

/** Without the built-in pipelines, which nobody has written. */
export function listPipelines(sql: EntityManager, organizationId: string, page: Page) {
  const { where, ...paging } = pageByKey(organizationId, page);
  const graphs = { ...where, codeState: IsNull() };
  const key = And(where.key, Not(In(BUILT_IN_PIPELINES)));
  const code = { organizationId, key, codeState: In(['served', 'broken']) };
  return sql.find(Pipelines, { where: [graphs, code], ...paging });
}

/** The enabled pipelines on a trigger. The first is the one that runs. */
export function contenders(
  sql: EntityManager,
  organizationId: string,
  trigger: string,
  most: number,
) {
  const where = { organizationId, trigger, enabled: true, codeState: IsNull() };
  return sql.find(Pipelines, { where, order: { key: 'ASC' }, take: most });
}

/** Those of some triggers that an enabled pipeline of any organization has, and since when. */
export function triggersInUse(sql: EntityManager, triggers: readonly string[]) {
  return sql.query<{ trigger: string; since: Date }[]>(
    `select listed as trigger, min(updated_at) as since
     from pipelines, unnest(array_append(code_triggers, trigger)) as listed
     where enabled and listed = any($1) and coalesce(code_state, 'served') in ('served', 'broken')
     group by 1`,
    [triggers],
  );
}

export async function getVersion(
  sql: EntityManager,
  pipeline: PipelineRow,
  version = pipeline.version,
) {
  const row = await sql.findOneBy(Versions, { pipelineId: pipeline.id, version });
  if (!row) throw notFound(`version of ${pipeline.key} numbered`, version);
  return row;
}

/** An organization's graphs, by key, each with its current definition. */
export function graphsOf(sql: EntityManager, organizationId: string) {
  type Settings = Pick<
    PipelineRow,
    'key' | 'name' | 'trigger' | 'enabled' | 'gate' | 'concurrency' | 'index'
  >;
  return sql.query<(Settings & { definition: string; tests: string })[]>(
    `select key, name, trigger, enabled, gate, concurrency, "index", definition, tests
     from pipelines p join pipeline_versions v on (v.pipeline_id, v.version) = (p.id, p.version)
     where organization_id = $1 and code_state is null order by key`,
    [organizationId],
  );
}

export function listVersions(sql: EntityManager, pipeline: PipelineRow, page: Page) {
  return sql.find(Versions, {
    select: { pipelineId: true, version: true, createdBy: true, createdAt: true },
    where: {
      pipelineId: pipeline.id,
      version: Between(1, Number(page.after ?? pipeline.version + 1) - 1),
    },
    order: { version: 'DESC' },
    take: page.limit,
  });
}

export const NO_TESTS = '[]';

export function candidateMessage(state: CandidateState, stored?: VersionRow) {
  const testsJson = state.hasOwnTests ? stored?.tests : '';
  return {
    ...state,
    createdAt: timestampOf(state.createdAt),
    definitionJson: stored?.definition,
    testsJson,
  };
}

export function pipelineMessage(row: PipelineRow, definitionJson = '', tests = NO_TESTS) {
  const { id, key, name, trigger, enabled, held, index, version, etag } = row;
  const times = { createdAt: timestampOf(row.createdAt), updatedAt: timestampOf(row.updatedAt) };
  const concurrency = row.concurrency ?? undefined;
  const code = row.codeState
    ? { state: row.codeState, cause: row.codeCause, triggers: row.codeTriggers }
    : undefined;
  const settings = { name, trigger, enabled, held, gate: isGate(row), concurrency, index, code };
  const candidate = row.candidate ? candidateMessage(row.candidate) : undefined;
  const testsJson = tests === NO_TESTS ? '' : tests;
  return { id, key, ...settings, version, etag, definitionJson, testsJson, candidate, ...times };
}

/** A version that users can name. */
export function getNumberedVersion(sql: EntityManager, pipeline: PipelineRow, version: number) {
  if (version < 1) throw notFound(`version of ${pipeline.key} numbered`, version);
  return getVersion(sql, pipeline, version);
}

/** A candidate's definition is kept after the candidate has gone, since runs may have used it. */
export async function getNumberedCandidate(
  sql: EntityManager,
  pipeline: PipelineRow,
  number: number,
) {
  const row =
    number > 0 && (await sql.findOneBy(Versions, { pipelineId: pipeline.id, version: -number }));
  if (!row) throw notFound(`candidate of ${pipeline.key} numbered`, number);
  return row;
}

/** As the executor needs it: with its definition and that of its canary, and without its tests. */
export async function runnableMessage(sql: EntityManager, row: PipelineRow, version = row.version) {
  const { definition, edition } = await getVersion(sql, row, version);
  const pipeline = pipelineMessage({ ...row, version }, definition);
  if (pipeline.candidate?.activePercent && version === row.version) {
    pipeline.candidate.definitionJson = (
      await getVersion(sql, row, -pipeline.candidate.number)
    ).definition;
  }
  return { pipeline, edition };
}
