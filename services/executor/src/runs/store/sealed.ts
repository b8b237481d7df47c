// What a run that redacts values keeps in the column `sealed`.
import { failedPrecondition, notFound } from '@penstock/api';
import { parseOwnJson, printJson } from '@penstock/json';
import { execute, isSealed, type Redactor, type Statement } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import type { Catalog } from '../../shared/catalog/catalog';
import type { EventSpec, Run } from './run';

const HAS_SEALED_ANSWER = `sealed is not null and stage is null and dead_letter is distinct from 'OPEN'`;

/** What a run starts with, as its graph or its code is to see it. */
export interface RealInput {
  inputJson: string;
  event: EventSpec | undefined;
  redactor: Redactor | undefined;
}

export function sealInput(redactor: Redactor, inputJson: string, event: EventSpec | undefined) {
  return redactor.seal(`${printJson(event ?? null)}\n${inputJson}`);
}

/** `stored` is the run's sealed input or, if it has none, its plain one. */
export async function openInput(catalog: Catalog, run: Run, stored: string): Promise<RealInput> {
  const redactor = await catalog.redactorOf(run);
  if (!redactor || !isSealed(stored)) return { inputJson: stored, event: run.spec.event, redactor };
  const text = redactor.open(stored);
  const end = text.indexOf('\n');
  const event = parseOwnJson<EventSpec | null>(text.slice(0, end)) ?? undefined;
  return { inputJson: text.slice(end + 1), event, redactor };
}

/** The input of each run, which is sealed if the run redacts values and may still need them. */
export async function storedInputsOf(sql: EntityManager, ids: string[]) {
  const rows = await execute<{ id: string; input: string }>(sql, {
    text: `select id, coalesce(case when stage is not null or dead_letter = 'OPEN' then sealed end, input) as input
           from runs where id = any($1)`,
    values: [ids],
  });
  return new Map(rows.map(({ id, input }) => [id, input]));
}

/** Gives the input for a run that repeats this one. It refuses rather than give a part of it. */
export async function inputToRepeat(sql: EntityManager, catalog: Catalog, run: Run) {
  const stored = (await storedInputsOf(sql, [run.id])).get(run.id);
  if (stored === undefined) throw notFound('durable run', run.id);
  if (run.spec.lacksInput && !isSealed(stored)) {
    throw failedPrecondition(
      `The run's input has been ${run.spec.lacksInput}, so it cannot run again. Start a new run.`,
    );
  }
  return openInput(catalog, run, stored);
}

/** The sealed answers of the children among these runs, by id. */
export async function sealedAnswersOf(
  sql: EntityManager,
  runs: Run[],
): Promise<Map<string, string>> {
  const ids = runs.flatMap(({ id, spec }) => (spec.redactPaths ? id : []));
  if (ids.length === 0) return new Map();
  const rows: { id: string; sealed: string }[] = await sql.query(
    `select id, sealed from runs
     where id = any($1) and ${HAS_SEALED_ANSWER}`,
    [ids],
  );
  return new Map(rows.map(({ id, sealed }) => [id, sealed]));
}

/**
 * Removes the sealed values that these ended runs no longer need: their own, their children's
 * answers, and the results that were kept for a replay. `answers` are those that parents may ask for.
 */
export function removalsOfSealed(closed: Iterable<Run>, answers: Map<string, string>): Statement[] {
  const ended = [...closed].filter(({ spec }) => spec.redactPaths);
  if (ended.length === 0) return [];
  const settled = ended.filter(({ deadLetter }) => deadLetter !== 'OPEN');
  const last = settled.filter(({ spec, deadLetter }) => !spec.parent && deadLetter !== 'REPLAYED');
  return [
    {
      text: `update runs set sealed = given.sealed
             from unnest($1::uuid[], $2::text[]) as given (id, sealed) where runs.id = given.id`,
      values: [settled.map(({ id }) => id), settled.map(({ id }) => answers.get(id) ?? null)],
    },
    {
      text: `update runs set sealed = null where id = any(array(
               select id from runs where parent_id = any($1) and ${HAS_SEALED_ANSWER} for update skip locked))`,
      values: [ended.map(({ id }) => id)],
    },
    {
      text: 'delete from effects where lineage = any($1)',
      values: [last.map(({ spec }) => spec.effects.lineage)],
    },
  ];
}

/** For the answers of children that have outlived their parents. */
export const REMOVAL_OF_UNWANTED_ANSWERS = `
  update runs as child set sealed = null where ${HAS_SEALED_ANSWER}
    and not exists (select from runs where id = child.parent_id and stage is not null)`;
