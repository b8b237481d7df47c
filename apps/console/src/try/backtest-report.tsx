import { Alert, Anchor, Button, Group, Progress, SimpleGrid, Stack, Text } from '@mantine/core';
import type { BacktestExample, BacktestPipelineResponse, Impact } from '@penstock/api';
import { useMemo, useState } from 'react';
import { Link } from 'react-router';
import type { Definition } from '../graph/model';
import { stepTitlesIn, withStepTitles, type StepTitles } from '../graph/step-names';
import { Figure, Pill, Time } from '../ui/bits';
import { type Tone } from '../ui/tones';
import { aboutRun, counted, shortId, spelledOut, whole } from '../ui/words';

const EXAMPLES_AT_A_TIME = 100;

function toneOfOutcome(outcome: string): Tone {
  if (outcome === 'succeeded') return 'good';
  return outcome === 'rejected' ? 'warn' : 'bad';
}

function OutcomeChange({ before = '', after }: { before?: string; after: string | undefined }) {
  return (
    <Group gap={6} wrap="nowrap">
      <Pill tone={toneOfOutcome(before)}>{spelledOut(before)}</Pill>→
      {after === undefined ? (
        <Pill tone="quiet">Undecided</Pill>
      ) : (
        <Pill tone={toneOfOutcome(after)}>{spelledOut(after)}</Pill>
      )}
    </Group>
  );
}

function ImpactSummary({ impact }: { impact: Impact | undefined }) {
  const sums = Object.entries(impact?.measures ?? {}).map(([name, sum]) => `${name} ${whole(sum)}`);
  const lines = [sums.length > 0 && `Their measures: ${sums.join(', ')}`, impact?.note];
  return (
    <Text size="sm" className="prose" mt={4}>
      {lines.filter(Boolean).join('\n')}
    </Text>
  );
}

/** What a backtest or a shadow has found. The `definition` gives its steps their names. */
export function Report({
  report,
  definition,
}: {
  report: BacktestPipelineResponse;
  definition: Definition;
}) {
  const titles = useMemo(() => stepTitlesIn(definition), [definition]);
  const { planned, total, changed, undecided, changes, examples, done } = report;
  const [shown, setShown] = useState(EXAMPLES_AT_A_TIME);
  if (done && total === 0) {
    return (
      <Alert color="gray">
        No run has been recorded in that time. Choose a longer one, or use a test.
      </Alert>
    );
  }
  const share = (count: number) => (100 * count) / planned;
  const same = total - changed - undecided;
  return (
    <Stack component="section" aria-label="Backtest result">
      <div>
        <Text size="sm" mb={6} role="status">
          {done
            ? `Replayed ${counted(total, 'run')}.`
            : `Replayed ${whole(total)} of ${whole(planned)}…`}
        </Text>
        <Progress.Root size="lg">
          <Progress.Section value={share(changed)} color="var(--warn)" aria-label="Would change" />
          <Progress.Section
            value={share(undecided)}
            color="var(--line-strong)"
            aria-label="Undecided"
          />
          <Progress.Section value={share(same)} color="var(--accent)" aria-label="The same" />
        </Progress.Root>
      </div>
      <SimpleGrid cols={3} spacing="xs">
        <Figure label="Would change">{whole(changed)}</Figure>
        <Figure label="Undecided">{whole(undecided)}</Figure>
        <Figure label="The same">{whole(same)}</Figure>
      </SimpleGrid>
      {changes.map(({ before, after, count }) => (
        <div key={`${before} ${after}`}>
          <Group justify="space-between" wrap="nowrap">
            <OutcomeChange before={before} after={after} />
            <Text size="sm">
              {counted(count, 'run')}
              {before === after && ', by another path or output'}
            </Text>
          </Group>
          <ImpactSummary
            impact={report.impact.find(({ from, to }) => from === before && to === after)}
          />
        </div>
      ))}
      <ul className="rows" aria-label="Runs that would differ">
        {examples.slice(0, shown).map((example) => (
          <Example key={example.runId} example={example} titles={titles} />
        ))}
      </ul>
      {examples.length > shown && (
        <Button variant="default" onClick={() => setShown(shown + EXAMPLES_AT_A_TIME)}>
          Show more
        </Button>
      )}
      {done && examples.length <= shown && examples.length < changed + undecided && (
        <Text size="sm" c="dimmed">
          Only the newest are listed.
        </Text>
      )}
    </Stack>
  );
}

function Example({ example, titles }: { example: BacktestExample; titles: StepTitles }) {
  const { runId, startedAt, before, after, undecided, differences, outputDifferences } = example;
  const isOfOutcome = differences.includes('outcome');
  const lines = [
    withStepTitles(undecided, titles),
    ...(isOfOutcome
      ? (after?.reasons ?? []).map((reason) => withStepTitles(reason, titles))
      : outputDifferences.map(
          (each) => `${each.path}: ${each.before || 'absent'} → ${each.after || 'absent'}`,
        )),
    !isOfOutcome && differences.includes('violations') && 'It has other violations',
    !isOfOutcome &&
      differences.includes('path') &&
      `New path: ${after?.path.map((id) => titles.get(id) ?? id).join(' → ')}`,
  ];
  return (
    <li>
      <Group justify="space-between" gap={4}>
        {/* In a tab of its own, so that the draft stays open. */}
        <Anchor component={Link} to={`/runs/${runId}`} target="_blank" size="sm" fw={560}>
          {aboutRun(example) || shortId(runId)}
        </Anchor>
        <OutcomeChange before={before?.outcome} after={after?.outcome} />
      </Group>
      <Text size="xs" className="prose" mt={2}>
        {lines.filter(Boolean).join('\n')}
      </Text>
      <Text size="xs" c="dimmed">
        <Time at={startedAt} />
      </Text>
    </li>
  );
}
