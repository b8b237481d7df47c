import {
  backtestLines,
  changeInMessage,
  PROPOSAL_PERMISSION,
  type backtestDocument,
  type EntityStanding,
} from '@penstock/api';
import { ENGINE_WIDGETS } from '@penstock/graph';
import { createTwoFilesPatch } from 'diff';
import type { ProposerAnswer } from 'penstock/sdk';
import type { Edit } from './subject';

const LONGEST_TITLE = 200;

export type Backtest = ReturnType<typeof backtestDocument>;

export interface Evidence {
  edits: Edit[];
  backtest: Backtest | undefined;
}

/** The approval that shows a person a proposal, with its diff and what is known of its effect. */
export function reviewOf(
  standing: EntityStanding,
  answer: ProposerAnswer,
  { edits, backtest }: Evidence,
) {
  const { id, loop, figures } = standing;
  const diff = edits.map(diffOf).join('');
  const outcomes = Object.entries(figures.outcomes).map(
    ([outcome, count]) => `${count} ${outcome}`,
  );
  const sections = [
    { title: 'Hypothesis', text: answer.hypothesis },
    { title: 'Change', diff },
    ...(backtest
      ? [{ title: 'Backtest', text: [...totalsOf(backtest), ...examplesOf(backtest)].join('\n') }]
      : []),
    { title: 'Recent runs', text: outcomes.join(', ') || 'It has none.' },
  ];
  const message = [
    answer.hypothesis,
    changeInMessage(diff),
    backtest && `Backtest: ${totalsOf(backtest).join('\n')}`,
  ];
  return {
    title: `Change ${id}: ${answer.summary}`.slice(0, LONGEST_TITLE),
    message: message.filter(Boolean).join('\n\n'),
    assignees: loop.assignees,
    permission: PROPOSAL_PERMISSION,
    commentsOnly: true,
    pageSubmitsAction: true,
    widget: { file: ENGINE_WIDGETS.review, label: 'Review', input: { sections } },
  };
}

function diffOf({ path, before, after }: Edit): string {
  const patch = createTwoFilesPatch(
    before === null ? '/dev/null' : path,
    path,
    before ?? '',
    after,
  );
  return patch.slice(patch.indexOf('--- '));
}

function totalsOf(backtest: Backtest): string[] {
  return backtest.total === 0
    ? ['There is no recorded run to replay.']
    : backtestLines(backtest, 'recorded run');
}

function examplesOf({ examples }: Backtest): string[] {
  const lines = examples.map(({ runId, subject, before, after }) => {
    const name = subject ? `${subject.type} ${subject.id}` : `Run ${runId}`;
    return `${name}: ${before?.outcome} → ${after?.outcome ?? 'undecided'}`;
  });
  return lines.length > 0 ? ['', 'For example:', ...lines] : [];
}
