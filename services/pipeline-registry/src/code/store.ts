import { problemDocument, type CodeDefinition, type ProblemDocument } from '@penstock/api';
import type { Page } from '@penstock/service-kit';
import { ArrayContains, In, IsNull, Not, type EntityManager } from 'typeorm';
import { Pipelines, type PipelineRow } from '../catalog/pipelines';

/** A scenario that does not load still gets its events, whose runs wait for the fix. */
const LISTENING = In(['served', 'broken']);

export interface StoredCode {
  row: PipelineRow;
  definitionJson: string;
  definition: CodeDefinition;
}

/** All the code pipelines that an organization has had, by name. */
export async function codePipelines(sql: EntityManager, organizationId: string) {
  const rows = await sql.findBy(Pipelines, { organizationId, codeState: Not(IsNull()) });
  const versions: { id: string; definition: string }[] = await sql.query(
    `select id, definition from pipelines join pipeline_versions v
       on v.pipeline_id = id and v.version = pipelines.version
     where id = any($1)`,
    [rows.map(({ id }) => id)],
  );
  const texts = new Map(versions.map(({ id, definition }) => [id, definition]));
  return new Map(
    rows.map((row): [string, StoredCode] => {
      const definitionJson = texts.get(row.id) ?? '';
      return [row.key, { row, definitionJson, definition: JSON.parse(definitionJson) }];
    }),
  );
}

export function listenersOf(sql: EntityManager, organizationId: string, trigger: string) {
  const codeTriggers = ArrayContains([trigger]);
  const where = { organizationId, enabled: true, codeState: LISTENING, codeTriggers };
  return sql.find(Pipelines, { where, order: { key: 'ASC' } });
}

/** Those of some names that another organization has, or one of this one's graphs. */
export async function namesInUse(sql: EntityManager, organizationId: string, names: string[]) {
  const rows: { name: string }[] = await sql.query(
    `select name from code_names where name = any($2) and organization_id <> $1
     union select key from pipelines where organization_id = $1 and key = any($2) and code_state is null`,
    [organizationId, names],
  );
  return new Set(rows.map(({ name }) => name));
}

export async function claimNames(sql: EntityManager, organizationId: string, names: string[]) {
  await sql.query('insert into code_names select unnest($2::text[]), $1 on conflict do nothing', [
    organizationId,
    names,
  ]);
}

/** Errors come first, so the first page shows whether there are any. */
export async function listProblems(sql: EntityManager, organizationId: string, page: Page) {
  const [row]: { problems: string }[] = await sql.query(
    'select problems from code_problems where organization_id = $1',
    [organizationId],
  );
  const problems: ProblemDocument[] = JSON.parse(row?.problems ?? '[]');
  return problems
    .toSorted((left, right) => Number(left.warning) - Number(right.warning))
    .map((problem, index) => ({ ...problem, line: problem.line ?? 0, number: index + 1 }))
    .slice(Number(page.after ?? 0))
    .slice(0, page.limit);
}

export async function saveProblems(
  sql: EntityManager,
  organizationId: string,
  problems: ProblemDocument[],
): Promise<void> {
  await sql.query(
    `insert into code_problems values ($1, $2)
     on conflict (organization_id) do update set problems = excluded.problems`,
    [organizationId, JSON.stringify(problems.map(problemDocument))],
  );
}
