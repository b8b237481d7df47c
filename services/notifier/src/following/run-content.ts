import { costInWords, isFinal, type RunOutline } from '@penstock/api';
import type { Content } from '../providers/provider';
import { parseText } from '../text/parse';
import { bold, code, lines, plainText, shortened } from '../text/spans';

export interface Heading {
  name: string;
  description: string;
}

/** With the rest of a card, this fits one message in any chat. */
const MOST_LINES = 25;

const SIGNS = {
  QUEUED: '○',
  RUNNING: '▸',
  RETRYING: '↻',
  WAITING: '…',
  PAUSED: '‖',
  SUCCEEDED: '✓',
  FAILED: '✗',
  CANCELLED: '⊘',
  KILLED: '⊘',
};

export function runContent(run: RunOutline, { name, description }: Heading): Content {
  const { id, pipelineKey, status, summary, trouble, progress, cost } = run;
  const title = shortened(name || (pipelineKey ?? ''), 100);
  const tree = treeOf(run, 0);
  const paragraph = openingOf(description);
  const percentage =
    typeof progress?.percentage === 'number' && `${Math.round(progress.percentage)}%`;
  const progressText = [percentage, progress?.stage, progress?.message].filter(Boolean).join(' · ');
  const closing = summary ?? trouble ?? (isFinal(status) ? '' : progressText);
  return {
    subject: `${title}: ${status.toLowerCase()}`,
    event: { type: 'run.ended', data: { runId: id, pipelineKey, status, summary } },
    spans: lines(
      [`${SIGNS[status]} `, bold(title), ` ${status.toLowerCase()}`],
      paragraph !== '' && { text: shortened(paragraph, 200), marks: ['italic'] },
      tree.length > 0 && '',
      tree.length > MOST_LINES && '⋮',
      ...tree.slice(-MOST_LINES),
      '',
      closing !== '' && shortened(closing, 500),
      cost ? costInWords(cost) : false,
      code(id),
    ),
  };
}

/** A description is Markdown, and often starts with a heading that repeats the name. */
function openingOf(description: string): string {
  const prose = description.replace(/^#{1,6} .*/gm, '').trim();
  const [paragraph = ''] = prose.split(/\n\s*\n/, 1);
  return plainText(parseText(paragraph, 'markdown'));
}

/** Steps and children in the order in which they began, each child with its own below it. */
function treeOf(run: RunOutline, depth: number): string[] {
  const line = (level: number, text: string) => '    '.repeat(Math.min(depth + level, 4)) + text;
  const steps = run.steps.map(({ nodeId, status, startedAt, depth: level }) => ({
    startedAt,
    rows: [line(level, `${SIGNS[status]} ${shortened(nodeId, 60)}`)],
  }));
  const children = run.children.map((child) => ({
    startedAt: child.startedAt,
    rows: [
      line(0, `${SIGNS[child.status]} ↳ ${shortened(child.pipelineKey ?? '', 60)}`),
      ...treeOf(child, depth + 1),
    ],
  }));
  // One that has not begun comes last.
  const timeOf = ({ startedAt }: { startedAt?: string | null | undefined }) => startedAt ?? '~';
  const ordered = [...steps];
  for (const child of children) {
    const later = ordered.findIndex((each) => timeOf(each) > timeOf(child));
    ordered.splice(later === -1 ? ordered.length : later, 0, {
      ...child,
      startedAt: timeOf(child),
    });
  }
  return [
    ...(run.earlierSteps > 0 ? [line(0, `${run.earlierSteps} earlier steps`)] : []),
    ...(run.otherChildren > 0 ? [line(0, `${run.otherChildren} earlier children`)] : []),
    ...ordered.flatMap(({ rows }) => rows),
  ];
}
