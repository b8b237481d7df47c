import { Alert, Group, Stack, Text, Title } from '@mantine/core';
import {
  costInWords,
  isFinal,
  modelCallSchema,
  type RunDocument,
  type StepDocument,
} from '@penstock/api';
import { DENY } from '@penstock/graph';
import { X } from 'lucide-react';
import { useMemo } from 'react';
import { lookOf } from '../graph/looks';
import { TypeTile } from '../graph/node-card';
import { Facts, IconButton, Pill, Time } from '../ui/bits';
import { JsonView } from '../ui/json-view';
import { toneOfStep } from '../ui/tones';
import { duration, spelledOut, whole } from '../ui/words';
import { placesOfSteps } from './data-seen';
import { Decision, isDecision } from './decision';
import { useDefinitionOf, useWithStepTitles } from './definitions';
import { standingOfStep } from './rows';

export function StepDetails({
  step,
  run,
  title,
  onClose,
}: {
  step: StepDocument;
  run: RunDocument;
  title: string;
  onClose: () => void;
}) {
  const {
    nodeId,
    type,
    status,
    branch,
    error,
    logs,
    output,
    startedAt,
    durationMs,
    attempts = [],
  } = step;
  const definition = useDefinitionOf(run);
  const places = useMemo(() => placesOfSteps(run, definition ?? null), [run, definition]);
  const [fault] = useWithStepTitles(run, error ? [error] : []);
  const standing = standingOfStep(step, run);
  const hasEnded = status === 'SUCCEEDED' || status === 'FAILED';
  const call = type === 'model' ? modelCallSchema.safeParse(output).data : undefined;
  return (
    <Stack flex="none">
      <Group gap="sm" wrap="nowrap">
        <TypeTile type={type} size={32} />
        <Title order={2} flex={1} className="prose">
          {title}
        </Title>
        <Pill tone={toneOfStep({ status: standing, branch })}>
          {branch === DENY ? 'Denied' : spelledOut(standing)}
        </Pill>
        <IconButton icon={X} label="Back to the run" onClick={onClose} />
      </Group>
      {fault && (
        <Alert color="red" className="prose">
          {fault}
        </Alert>
      )}
      <Facts
        of={{
          Type: lookOf(type).label,
          Id: nodeId !== title && <code>{nodeId}</code>,
          Branch: branch,
          Started: startedAt && <Time at={startedAt} />,
          Attempt: step.maxAttempts && `${attempts.length} of at most ${step.maxAttempts}`,
          'Next attempt':
            step.nextAttemptAt &&
            !isFinal(run.status) &&
            (standing === 'PAUSED' ? 'Once it is resumed' : <Time at={step.nextAttemptAt} />),
          Took: hasEnded && duration(durationMs),
          Model: call?.responseModel,
          Tokens:
            call && `${whole(call.usage.inputTokens)} in, ${whole(call.usage.outputTokens)} out`,
          Cost: call && costInWords({ totalUsd: call.costUsd, spend: [] }),
        }}
      />
      <Decision step={step} run={run} place={places.get(step)} />
      {logs.length > 0 && (
        <div>
          <Title order={3} mb={6}>
            Log
          </Title>
          <Text size="sm" className="prose">
            {logs.join('\n')}
          </Text>
        </div>
      )}
      {attempts.some((each) => each.error) && (
        <div>
          <Title order={3}>Attempts</Title>
          <ol className="rows" aria-label="Attempts">
            {attempts.map((attempt, index) => (
              <li key={index}>
                <Text size="xs" c="dimmed">
                  {index + 1} · <Time at={attempt.startedAt} /> · {duration(attempt.durationMs)}
                </Text>
                <Text size="sm" className="prose">
                  {attempt.error ?? 'It worked.'}
                </Text>
              </li>
            ))}
          </ol>
        </div>
      )}
      {output !== null && !isDecision(step) && (
        <div>
          <Title order={3} mb={6}>
            Output
          </Title>
          <JsonView value={output} label="Output of the step" />
        </div>
      )}
    </Stack>
  );
}
