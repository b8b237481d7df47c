import { notFound } from '@penstock/api';
import { sameMeaning } from '@penstock/graph';
import { parseJson, printJson, type Json, type JsonObject } from '@penstock/json';
import type { EntityManager } from 'typeorm';
import {
  getVersion,
  NO_TESTS,
  Pipelines,
  Versions,
  type CandidateState,
  type PipelineRow,
} from '../catalog/pipelines';
import type { Change } from '../changes/change';
import { addVersion, announcePipeline } from './records';

export interface CandidateDraft {
  definition: Json;
  /** Unset if the pipeline is to keep its own. */
  tests: string | undefined;
  /** Unset to leave it as it is. */
  percent?: number;
}

export function candidateOf({ key, candidate }: PipelineRow): CandidateState {
  if (!candidate) throw notFound('candidate of the pipeline', key);
  return candidate;
}

export function candidateVersion(sql: EntityManager, row: PipelineRow) {
  return getVersion(sql, row, -candidateOf(row).number);
}

/** Whether a definition is the present candidate's, and no version has been saved since that was. */
export async function isCandidate(
  sql: EntityManager,
  row: PipelineRow,
  definition: Json,
): Promise<boolean> {
  if (row.candidate?.baseVersion !== row.version) return false;
  return sameMeaning(definition, parseJson((await candidateVersion(sql, row)).definition));
}

/** Sets a checked definition as the candidate. One that is the candidate already keeps its number and its approval. */
export async function storeCandidate(
  change: Change,
  row: PipelineRow,
  draft: CandidateDraft,
): Promise<CandidateState> {
  const { sql, call, now, reviewId = '' } = change;
  const content = { definition: printJson(draft.definition), tests: draft.tests ?? NO_TESTS };
  let state = (await isCandidate(sql, row, draft.definition)) ? candidateOf(row) : undefined;
  const hasOwnTests = draft.tests !== undefined || (state?.hasOwnTests ?? false);
  if (state) {
    const its = { pipelineId: row.id, version: -state.number };
    await sql.update(
      Versions,
      its,
      draft.tests === undefined ? { definition: content.definition } : content,
    );
  } else {
    const lowest = (await sql.minimum(Versions, 'version', { pipelineId: row.id })) ?? 0;
    const number = 1 - Math.min(0, lowest);
    await addVersion(change, { id: row.id, version: -number }, content);
    const fresh = {
      isReplacement: row.candidate !== null,
      percent: 0,
      activePercent: 0,
      reviewId: '',
      approvedBy: '',
      createdAt: now.toISOString(),
    };
    state = { number, hasOwnTests, author: call.caller.actor, baseVersion: row.version, ...fresh };
  }
  const { percent = state.percent } = draft;
  const candidate = {
    ...state,
    hasOwnTests,
    percent,
    activePercent: reviewId ? Math.min(percent, state.activePercent) : percent,
    reviewId: reviewId || state.reviewId,
  };
  await putCandidate(change, row, candidate, 'candidate.set', { percent });
  return candidate;
}

/** Writes a pipeline's candidate, or removes it, and gives the pipeline. Its etag stays, since nothing that a save writes has changed. */
export async function putCandidate(
  change: Change,
  stored: PipelineRow,
  candidate: CandidateState | null,
  action: string,
  detail: JsonObject = {},
): Promise<PipelineRow> {
  const row = { ...stored, candidate };
  await change.sql.update(Pipelines, { id: row.id }, { candidate });
  const number = (candidate ?? stored.candidate)?.number ?? null;
  await announcePipeline(change, action, row, { candidate: number, ...detail }, stored);
  return row;
}
