import { hash } from 'node:crypto';
import type { Side, SubjectDocument } from '@penstock/api';

/** A graph's candidate, while the version that it was saved for is in force. */
export interface Candidate<Canary> {
  number: number;
  percent: number;
  /** What that share of the runs gets. It is unset if the candidate is only a shadow. */
  canary: Canary | undefined;
}

/** Says whether a run gets the canary. A larger share keeps the subjects that a smaller one had. */
export function sideOf(
  pipelineId: string,
  { number: candidateNumber, percent, canary }: Candidate<unknown>,
  run: { id: string; subject?: SubjectDocument | null | undefined },
): Side {
  if (!canary) return { candidateNumber };
  const drawn = run.subject ? [run.subject.type, run.subject.id] : [run.id];
  const place = hash('sha256', JSON.stringify([pipelineId, ...drawn]), 'buffer').readUInt32BE();
  return { candidate: place < (percent / 100) * 2 ** 32, candidateNumber };
}
