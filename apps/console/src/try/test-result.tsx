import { Alert, Divider, Group, Stack, Text, Title } from '@mantine/core';
import { fullNodeId, type RunDocument } from '@penstock/api';
import type { JsonObject } from '@penstock/json';
import { useEffect, useMemo, useRef } from 'react';
import { titleOf, type Definition } from '../graph/model';
import { TypeTile } from '../graph/node-card';
import { stepTitlesIn, withStepTitles } from '../graph/step-names';
import { placesOfSteps } from '../runs/data-seen';
import { Decision, isDecision } from '../runs/decision';
import { Reasons, RunProducts } from '../runs/outcome';
import { Pill, Status } from '../ui/bits';
import { JsonView } from '../ui/json-view';
import { toneOfStep } from '../ui/tones';
import { SaveAsTest } from './save-as-test';

const MOST_STEPS = 200;

export function TestResult({
  run,
  definition,
  isCurrent,
  onSaveAsTest,
}: {
  run: RunDocument;
  definition: Definition;
  isCurrent: boolean;
  onSaveAsTest: ((test: JsonObject) => void) | undefined;
}) {
  const places = useMemo(() => placesOfSteps(run, definition ?? null), [run, definition]);
  const titles = useMemo(() => stepTitlesIn(definition), [definition]);
  const named = (message: string) => withStepTitles(message, titles);
  const top = useRef<HTMLDivElement>(null);
  useEffect(() => {
    top.current?.scrollIntoView({ block: 'start', behavior: 'smooth' });
  }, [run]);
  return (
    <Stack component="section" aria-label="Result" gap="sm" ref={top}>
      <Divider />
      <Group justify="space-between" role="status">
        <Title order={2}>Result</Title>
        {isCurrent ? <Status {...run} /> : <Pill tone="quiet">Old</Pill>}
      </Group>
      {!isCurrent && (
        <Alert color="gray" py={6}>
          The graph or the input has changed since. Run the test again.
        </Alert>
      )}
      <Reasons run={{ ...run, reasons: run.reasons.map(named) }} />
      {isCurrent && onSaveAsTest && (
        <SaveAsTest run={run} onSave={async (test) => onSaveAsTest(test)} />
      )}
      {run.steps.slice(0, MOST_STEPS).map((step, index) => (
        <Stack
          key={index}
          gap={6}
          role="group"
          aria-label={fullNodeId(step)}
          pl={step.within ? 'lg' : 0}
        >
          <Group gap={8} wrap="nowrap">
            <TypeTile type={step.type} size={22} />
            <Text size="sm" fw={560} flex={1} truncate>
              {titleOf(places.get(step)?.node ?? { id: step.nodeId })}
              {step.within && ` #${step.within.index + 1}`}
            </Text>
            <Pill tone={isCurrent ? toneOfStep(step) : 'quiet'}>{step.branch ?? 'failed'}</Pill>
          </Group>
          <Decision step={step} run={run} place={isCurrent ? places.get(step) : undefined} />
          <Text size="xs" c="dimmed" className="prose">
            {(isDecision(step) ? [] : [named(step.error ?? ''), ...step.logs])
              .filter(Boolean)
              .join('\n')}
          </Text>
        </Stack>
      ))}
      {run.steps.length > MOST_STEPS && (
        <Text size="sm" c="dimmed">
          These are the first {MOST_STEPS} steps of {run.steps.length}.
        </Text>
      )}
      <Title order={3}>Output</Title>
      <JsonView value={run.output} label="Output" />
      <RunProducts run={run} />
    </Stack>
  );
}
