import {
  backtestLines,
  PROPOSAL_PERMISSION,
  requestSpecOf,
  type DescribeReviewResponse,
  type shadowDocument,
} from '@penstock/api';
import { ENGINE_WIDGETS } from '@penstock/graph';

const LONGEST_TITLE = 200;
/** A longer diff is shown on a page. */
const LONGEST_IN_MESSAGE = 12_000;
const LONGEST_ON_PAGE = 200_000;
const LONGEST_SHADOWS = 6000;

export interface ShadowOf {
  key: string;
  shadow: ReturnType<typeof shadowDocument>;
}

/** The approval request that shows a reviewer a change. */
export function reviewSpec(review: DescribeReviewResponse, shadows: ShadowOf[]) {
  const { title, author, requester, diff, tests } = review;
  const isLong = diff.length > LONGEST_IN_MESSAGE;
  const paragraphs = [
    `${author.replace(/^member:/, '')} asks for this change.`,
    isLong
      ? 'The change is too long for this message. Open the review to read it.'
      : diff.trimEnd(),
    `Tests: ${tests}`,
    shadows.map(shadowParagraph).join('\n\n').slice(0, LONGEST_SHADOWS),
    review.hasSeveralParts &&
      shadows.length > 0 &&
      'A shadow uses the variables and shared graphs that are in force, so it does not show the other parts of this change.',
  ];
  return requestSpecOf('approval', {
    title: title.slice(0, LONGEST_TITLE),
    message: paragraphs.filter(Boolean).join('\n\n'),
    requester: requester.replace(/^member:/, ''),
    permission: PROPOSAL_PERMISSION,
    commentsOnly: true,
    ...(isLong && { pageSubmitsAction: true, widget: pageOf(diff) }),
  });
}

function shadowParagraph({ key, shadow }: ShadowOf): string {
  if (shadow.total === 0) return `Shadow of ${key}: No run has been replayed on it yet.`;
  const lines = backtestLines(shadow, shadow.sampled ? 'sampled run' : 'live run');
  return `Shadow of ${key}: ${lines.join('\n')}`;
}

function pageOf(diff: string) {
  const left = diff.length - LONGEST_ON_PAGE;
  const text = `${left} more characters are not shown. Read a candidate whole with: penstock pipeline candidate KEY --json`;
  const sections = [
    { title: 'Change', diff: diff.slice(0, LONGEST_ON_PAGE).toWellFormed() },
    ...(left > 0 ? [{ title: 'The change goes on', text }] : []),
  ];
  return { file: ENGINE_WIDGETS.review, label: 'Review', input: { sections } };
}
