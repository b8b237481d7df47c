import {
  problemDocument,
  type CodeDefinition,
  type Names,
  type ProblemDocument,
} from '@penstock/api';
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

/** Those of some names that the organization's graphs have. */
export async function namesOfGraphs(sql: EntityManager, organizationId: string, names: string[]) {
  const rows = await sql.findBy(Pipelines, { organizationId, key: In(names), codeState: IsNull() });
  return new Set(rows.map(({ key }) => key));
}

/** The table `code_names` lists the pipelines that Restate has under their plain names. */
export async function codeNamesOf(sql: EntityManager, organizationId: string) {
  const [names]: Names[] = await sql.query(
    `select id as "organizationId", code_namespace as namespace,
       array(select name from code_names where organization_id = id order by name) as "plainNames"
     from organizations where id = $1`,
    [organizationId],
  );
  return names;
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
