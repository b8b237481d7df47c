import {
  type PlacedStep,
  type RelatedRunDocument,
  type RunDocument,
  type StepDocument,
} from '@penstock/api';
import { parseOwnJson } from '@penstock/json';
import type { EntityManager } from 'typeorm';
import { hasEnded, type Part } from './parts';

/** A run has no more children than steps, and this is the default limit of those. */
const MOST_RELATED = 1000;

/**
 * Gives durable runs their input, steps, timeline, children and reruns. With `whole` unset, a large
 * step output is left out.
 */
export async function assembleRuns(
  sql: EntityManager,
  organizationId: string,
  runs: RunDocument[],
  { whole }: { whole: boolean },
): Promise<void> {
  const durable = runs.filter(({ kind }) => kind === 'DURABLE');
  if (durable.length === 0) return;
  const values = [organizationId, durable.map(({ id }) => id)];
  const parts: { id: string; text: string }[] = await sql.query(
    `select run_id as id, ${whole ? 'part' : 'coalesce(summary, part)'} as text
     from run_parts where organization_id = $1 and run_id = any($2)`,
    values,
  );
  const related: { text: string }[] = await sql.query(
    `select text from unnest($2::uuid[]) as wanted, lateral (
       select id, coalesce(summary, document) as text from runs
       where organization_id = $1 and (parent_id = wanted or rerun_of = wanted)
       limit ${MOST_RELATED}
     ) as related order by id`,
    values,
  );

  const gathered = new Map(durable.map((run) => [run.id, new RunAssembly(run)]));
  for (const { id, text } of parts) gathered.get(id)?.parts.push(parseOwnJson<Part>(text));
  for (const { text } of related) {
    const { id, pipelineKey, status, parentId, rerunOf } = parseOwnJson<RunDocument>(text);
    gathered.get(parentId ?? '')?.children.push({ id, pipelineKey, status });
    gathered.get(rerunOf ?? '')?.reruns.push({ id, pipelineKey, status });
  }
  for (const each of gathered.values()) each.fillIn();
}

class RunAssembly {
  readonly parts: Part[] = [];
  readonly children: RelatedRunDocument[] = [];
  readonly reruns: RelatedRunDocument[] = [];

  constructor(private readonly run: RunDocument) {}

  fillIn(): void {
    const { run, parts } = this;
    run.input = parts.find((part) => part.input !== undefined)?.input ?? null;
    run.steps = latestOf(parts.flatMap((part) => part.steps ?? [])).map((step) => shown(step, run));
    run.children = this.children;
    run.reruns = this.reruns;
    run.timeline = parts
      .flatMap((part) => part.change ?? [])
      .toSorted((left, right) => left.revision - right.revision)
      .filter(({ status }, index, all) => status !== all[index - 1]?.status)
      .map(({ status, at }) => ({ status, at }));
  }
}

/** The furthest state of each step, in the order of their places. */
function latestOf(reports: PlacedStep[]): PlacedStep[] {
  const progressOf = (step: PlacedStep) =>
    hasEnded(step) ? Number.MAX_SAFE_INTEGER : (step.attempts?.length ?? 0);
  const inOrder = reports.toSorted((left, right) => progressOf(left) - progressOf(right));
  const latest = new Map(inOrder.map((step) => [step.place.join(), step]));
  return [...latest.values()].toSorted((left, right) => comparePlaces(left.place, right.place));
}

function comparePlaces(left: number[], right: number[]): number {
  const differences = left.map((number, level) => number - (right[level] ?? -1));
  return differences.find((difference) => difference !== 0) ?? left.length - right.length;
}

/** A run that was stopped from outside could not report the step that it was in. */
function shown(
  { place: _place, isRejection: _isRejection, isCancelled: _isCancelled, ...step }: PlacedStep,
  run: RunDocument,
): StepDocument {
  const { status, finishedAt, reasons } = run;
  if (!finishedAt || status === 'SUCCEEDED' || hasEnded(step)) return step;
  const durationMs = Math.max(0, Date.parse(finishedAt) - Date.parse(step.startedAt ?? finishedAt));
  return { ...step, status: 'FAILED', error: reasons.at(-1) ?? step.error, durationMs };
}
