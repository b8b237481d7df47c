import type { FinalStatus } from '@penstock/api';
import type { RuleViolation } from '@penstock/graph';
import { printJson, REDACTED, type Json } from '@penstock/json';
import type { EntityManager } from 'typeorm';
import { outcomeWithout, type Run } from './run';
import { sealedAnswersOf } from './sealed';

const LONGEST_REASON = 10_000;

/** What a caller is told of a run's end. Restate's journals hold this shape. */
export interface ChildAnswer {
  status: FinalStatus;
  output: Json;
  errorClass: string | null;
  reason: string;
  /** Unset if there are none. */
  violations?: RuleViolation[];
  /** The first step of a graph whose failure it went on from. */
  handledFailure?: string;
  prUrl?: string;
}

/** Gives nothing while the run is live. */
export function answerOf({ id: runId, spec, outcome, finishedAt, metadata }: Run) {
  if (!outcome) return undefined;
  const { status, errorClass, reasons, violations, handledFailure } = outcome;
  const answer: ChildAnswer = {
    status,
    output: status === 'SUCCEEDED' ? outcome.output : null,
    errorClass,
    reason: reasons.at(-1)?.slice(0, LONGEST_REASON) ?? '',
    ...(violations && { violations }),
    ...(handledFailure && { handledFailure }),
    ...(metadata?.prUrl && { prUrl: metadata.prUrl }),
  };
  return { ...answer, runId, pipeline: spec.pipelineKey, finishedAt: finishedAt?.toISOString() };
}

/**
 * Gives the way to print the answers of ended runs. Those of runs that redact values are sealed.
 * `fresh` are the sealed ones that have not been stored yet.
 */
export async function answerTexts(
  sql: EntityManager,
  runs: Run[],
  fresh = new Map<string, string>(),
) {
  const awaited = runs.filter(
    ({ id, spec, metadata }) => !fresh.has(id) && (spec.parent || metadata?.isAwaited),
  );
  const stored = await sealedAnswersOf(sql, awaited);
  return (run: Run): string =>
    fresh.get(run.id) ?? stored.get(run.id) ?? printJson(answerOf(lastingPartOf(run)));
}

/** A caller that joins a run which has ended must not take what is left of its output for the whole. */
function lastingPartOf(run: Run): Run {
  const { spec, outcome } = run;
  const isRedacted = spec.redactPaths && printJson(outcome?.output ?? null).includes(REDACTED);
  if (outcome?.status !== 'SUCCEEDED' || !(isRedacted || spec.lacksInput === 'erased')) return run;
  const reason = `It has succeeded, but its output has been ${isRedacted ? 'redacted' : 'erased'} since`;
  return { ...run, outcome: outcomeWithout('FAILED', 'missing_value', reason) };
}
