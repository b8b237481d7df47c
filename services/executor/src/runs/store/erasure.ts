import type { SubjectDocument } from '@penstock/api';
import { parseOwnJson, printJson } from '@penstock/json';
import { scanRange, type Database } from '@penstock/service-kit';
import { endedRunsOf } from './ended-runs';
import { outcomeWithout, type Run, type RunSpec } from './run';
import type { RunTransaction } from './transaction';

/** The live ones are read first, so a run that ends meanwhile is found among the others. */
async function scanRuns(
  database: Database,
  organizationId: string,
  test: string,
  wanted: unknown[],
) {
  type Row = { id: string; facts: string };
  const select = (conditions: string) =>
    `select id, facts from runs where ${conditions} and ${test} = any($1)`;
  const live = await database.query<Row>(select('organization_id = $2 and stage is not null'), [
    wanted,
    organizationId,
  ]);
  return live.concat(await scanRange<Row>(database, endedRunsOf(organizationId), select, [wanted]));
}

/** A run's subject is only in its JSON, so this reads all of an organization's rows. */
export async function runsAbout(
  database: Database,
  organizationId: string,
  subjects: SubjectDocument[],
) {
  // The text between the fifth and the sixth quote is the id, or a part of it. Postgres finds that quickly.
  const idPartOf = ({ type, id }: SubjectDocument) =>
    `${printJson(type)},"id":${printJson(id)}`.split('"')[5];
  const idPart = `split_part(split_part(facts, '"subject":{"type":', 2), '"', 6)`;
  const rows = await scanRuns(database, organizationId, idPart, subjects.map(idPartOf));
  const wanted = new Set(subjects.map(subjectName));
  return rows.flatMap(({ id, facts }) => {
    const { subject } = parseOwnJson<RunSpec>(facts);
    return subject && wanted.has(subjectName(subject)) ? id : [];
  });
}

/** The runs with no subject that follow from these, such as one that a lifecycle event has started. */
export async function runsFollowing(database: Database, organizationId: string, runIds: string[]) {
  const rootId = `split_part(split_part(facts, '"chain":{"rootId":"', 2), '"', 1)`;
  const roots = await database.query<{ id: string }>(
    `select distinct ${rootId} as id from runs where id = any($1) and ${rootId} <> ''`,
    [runIds],
  );
  const rows = await scanRuns(
    database,
    organizationId,
    rootId,
    runIds.concat(roots.map(({ id }) => id)),
  );
  const chained = rows
    .map(({ id, facts }) => ({ id, ...parseOwnJson<RunSpec>(facts) }))
    .filter(({ subject }) => !subject)
    .toSorted((left, right) => (left.chain?.depth ?? 0) - (right.chain?.depth ?? 0));

  // A chain can also hold the runs of other subjects, and what follows from those stays.
  const covered = new Set(runIds);
  return chained.flatMap(({ id, chain, parent, startedBy }) => {
    const causes = [chain?.rootId, parent?.id, startedBy.replace(/^run:/, '')];
    if (covered.has(id) || !causes.some((cause) => cause && covered.has(cause))) return [];
    covered.add(id);
    return id;
  });
}

export function subjectName({ type, id }: SubjectDocument): string {
  return JSON.stringify([type, id]);
}

/**
 * Empties the rows of ended runs that the transaction has locked. What tells a repeat from a new
 * start stays. A dead letter is discarded, since nothing is left to replay.
 */
export async function emptyRuns(transaction: RunTransaction, runs: Run[]): Promise<void> {
  for (const run of runs) {
    const { spec, outcome, metadata } = run;
    const event = spec.event && { id: spec.event.id, type: spec.event.type, headers: {} };
    run.spec = {
      ...spec,
      subject: null,
      correlationId: null,
      index: undefined,
      event,
      surfaces: { cardOf: null },
      lacksInput: 'erased',
    };
    run.outcome = outcome && {
      ...outcomeWithout(outcome.status, '', ''),
      errorClass: outcome.errorClass,
      reasons: [],
    };
    run.metadata = metadata && { spend: metadata.spend, ended: metadata.ended };
    transaction.changed.add(run);
    transaction.apply(run, { type: 'deadLetterSettled', as: 'DISCARDED' });
  }
  await transaction.sql.query(
    `with forgotten as (delete from effects where lineage = any($3))
     update runs set facts = given.facts, input = 'null', sealed = null
     from unnest($1::uuid[], $2::text[]) as given (id, facts) where runs.id = given.id`,
    [
      runs.map(({ id }) => id),
      runs.map(({ spec }) => printJson(spec)),
      runs.map(({ spec }) => spec.effects.lineage),
    ],
  );
}
