import { pipelineDocument, type candidateDocument, type Pipeline } from '@penstock/api';
import type { Output } from './output';
import { paint, plain } from './text';

export function warningLine(warning: string): string {
  return `${paint('yellow', 'warning')} ${plain(warning)}`;
}

const WAITS_FOR_REVIEW =
  'The change waits for a review by a second person. See: penstock request list';

export function printSaved(
  output: Output,
  { pipeline, warnings, reviewId }: { pipeline?: Pipeline; warnings: string[]; reviewId: string },
): void {
  const document = { ...pipelineDocument(pipeline), warnings, ...(reviewId && { reviewId }) };
  const { key, version, trigger } = document;
  output.result(document, () => [
    ...(reviewId ? [WAITS_FOR_REVIEW] : []),
    plain(
      `${key} is ${reviewId && 'still '}at version ${version}, ${stateOf(document)}${trigger && ` on ${trigger}`}.`,
    ),
    ...warnings.map(warningLine),
  ]);
}

/** Says that a change has been made, unless it waits for a review. */
export function printChanged(
  output: Output,
  { reviewId }: { reviewId: string },
  document: object,
  sentence: string,
): void {
  if (reviewId) output.done({ reviewId }, WAITS_FOR_REVIEW);
  else output.done(document, sentence);
}

export function stateOf({ enabled, held }: { enabled: boolean; held: boolean }): string {
  if (!enabled) return 'disabled';
  return held ? 'held' : 'enabled';
}

export function candidateLines(
  key: string,
  candidate: ReturnType<typeof candidateDocument>,
): string[] {
  const { number, baseVersion, percent, activePercent, reviewId, approvedBy } = candidate;
  const use = activePercent > 0 ? `a canary for ${activePercent}% of subjects` : 'a shadow';
  return [
    `Candidate ${number} of ${key} is ${use}, beside version ${baseVersion}.`,
    ...(approvedBy ? [`It has been approved by ${approvedBy}.`] : []),
    ...(reviewId && percent > activePercent
      ? [`Once it is approved, ${percent}% of subjects get it.`]
      : []),
    ...(reviewId ? [WAITS_FOR_REVIEW] : []),
  ].map(plain);
}
