import { setImmediate as nextTurn } from 'node:timers/promises';
import { failedPrecondition, invalid, type FieldViolation } from '@penstock/api';
import {
  compileGraph,
  graphsCalledBy,
  runSavedTest,
  savedTestsSchema,
  variablesReadBy,
  type Callee,
} from '@penstock/graph';
import { parseJson, type Json } from '@penstock/json';
import type { Database } from '@penstock/service-kit';
import type { Limits } from '@penstock/validation';
import type { EntityManager } from 'typeorm';
import { findPipeline, getVersion, NO_TESTS } from '../catalog/pipelines';
import type { Announcement, Attempt } from '../changes/change';
import { variableValuesOf } from '../variables/store';

/** Every other change to the registry waits meanwhile. */
const TIME_LIMIT_MS = 10_000;
const TURN_MS = 10;
const MOST_LISTED = 100;

/** What a change has touched that a test could notice. */
interface Touched {
  organizationId: string;
  /** The graphs whose definition or tests have changed. */
  ids: Set<string>;
  /** Those, and the graphs that have come, gone, or changed their names. */
  hasTouchedGraphs: boolean;
  variables: Set<string>;
}

interface Failure extends FieldViolation {
  id: string;
  name: string;
}

/**
 * Runs the tests of the graphs that a change has touched, and of those that call them or read its
 * variables. A test of another graph that was failing already stands in the way of nothing.
 */
export async function requireTestsPass(
  { change, announcements }: Attempt,
  database: Database,
  limits: Limits,
): Promise<number> {
  const touched = touchedBy(announcements);
  if (!touched) return 0;
  const { failures, count } = await runTests(change.sql, touched, limits);
  const ofOthers = failures.filter(({ id }) => !touched.ids.has(id));
  // Outside the transaction, everything is still as it was.
  const before =
    ofOthers.length > 0
      ? (await database.use((sql) => runTests(sql, touched, limits))).failures
      : [];
  const broken = failures.filter(
    (each) =>
      !ofOthers.includes(each) ||
      !before.some(({ id, name }) => id === each.id && name === each.name),
  );
  if (broken.length > 0) {
    throw invalid(broken.slice(0, MOST_LISTED).map(({ path, message }) => ({ path, message })));
  }
  return count - failures.length;
}

function touchedBy(announcements: Announcement[]): Touched | undefined {
  const touched = { ids: new Set<string>(), hasTouchedGraphs: false, variables: new Set<string>() };
  for (const { action, target, detail } of announcements) {
    const changed = Array.isArray(detail?.changed) ? detail.changed : [];
    if (action.startsWith('variable.')) touched.variables.add(target);
    if (
      action === 'pipeline.created' ||
      changed.includes('definition') ||
      changed.includes('tests')
    ) {
      touched.ids.add(target);
    }
    touched.hasTouchedGraphs ||=
      touched.ids.size > 0 || action === 'pipeline.deleted' || changed.includes('key');
  }
  const organizationId = announcements[0]?.organizationId;
  return organizationId && (touched.hasTouchedGraphs || touched.variables.size > 0)
    ? { ...touched, organizationId }
    : undefined;
}

async function runTests(sql: EntityManager, touched: Touched, limits: Limits) {
  const { organizationId, ids } = touched;
  const tested = await sql.query<
    { id: string; key: string; canary: string | null; tests: string }[]
  >(
    `select id, key, canary, tested.tests
     from pipelines p join pipeline_versions v on (v.pipeline_id, v.version) = (p.id, p.version), lateral (
       select null as canary, v.definition, v.tests
       union all
       select c.definition, c.definition, case when (candidate ->> 'hasOwnTests')::boolean then c.tests else v.tests end
       from pipeline_versions c
       where (c.pipeline_id, c.version) = (p.id, -(candidate ->> 'number')::int) and (candidate ->> 'activePercent')::float8 > 0
     ) as tested
     where organization_id = $1 and tested.tests <> '${NO_TESTS}'
       and (id = any($2) or tested.definition like '%"call-pipeline"%' or tested.definition like any($3))
     order by key, canary nulls first`,
    [organizationId, [...ids], [...touched.variables].map((name) => `%${name}%`)],
  );
  const failures: Failure[] = [];
  let count = 0;
  if (tested.length === 0) return { failures, count };

  const variables = await variableValuesOf(sql, organizationId);
  const [find, yieldTurn] = [graphFinder(sql, organizationId), timeKeeper()];
  for (const { key, canary, tests, ...row } of tested) {
    // A canary is guarded like a graph of its own that the change has not touched.
    const [id, label] = canary ? [`${row.id} canary`, `${key}'s canary`] : [row.id, key];
    const own = canary ? { id, ...compiled(parseJson(canary)) } : await find(key);
    if (!own) continue;
    const { callees, isComplete } = await graphsCalledBy(own.graph, find);
    const isAffected = [own, ...callees.values()].some(
      (each) => ids.has(each.id) || each.variables.some((name) => touched.variables.has(name)),
    );
    if (!isAffected && (isComplete || !touched.hasTouchedGraphs)) continue;
    for (const [index, test] of savedTestsSchema.parse(parseJson(tests)).entries()) {
      const { name, failure } = await runSavedTest(own.graph, test, {
        variables,
        callees,
        limits,
        yieldTurn,
      });
      count++;
      if (failure) {
        failures.push({
          id,
          name,
          path: `tests[${index}]`,
          message: `${label}: ${failure}`.toWellFormed(),
        });
      }
    }
  }
  return { failures, count };
}

const compiled = (definition: Json) => ({
  graph: compileGraph(definition),
  variables: variablesReadBy(definition),
});

function graphFinder(sql: EntityManager, organizationId: string) {
  const known = new Map<string, (Callee & { id: string; variables: string[] }) | undefined>();
  return async (name: string) => {
    if (known.has(name)) return known.get(name);
    const row = await findPipeline(sql, organizationId, name);
    const definition =
      row && !row.codeState ? parseJson((await getVersion(sql, row)).definition) : undefined;
    const found = row && definition ? { ...row, ...compiled(definition) } : undefined;
    known.set(name, found);
    return found;
  };
}

/** Gates go on polling this process while the tests run. */
function timeKeeper() {
  const giveUpAt = performance.now() + TIME_LIMIT_MS;
  let turnEndsAt = performance.now() + TURN_MS;
  return () => {
    const now = performance.now();
    if (now < turnEndsAt) return undefined;
    turnEndsAt = now + TURN_MS;
    if (now < giveUpAt) return nextTurn();
    throw failedPrecondition(
      `The saved tests that this change has to pass take more than ${TIME_LIMIT_MS / 1000} seconds.`,
    );
  };
}
