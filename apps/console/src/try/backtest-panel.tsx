import { createClient } from '@connectrpc/connect';
import { Alert, Button, Group, NativeSelect, Stack, Text } from '@mantine/core';
import {
  TestService,
  timestampOf,
  type BacktestPipelineResponse,
  type Pipeline,
} from '@penstock/api';
import { printJson } from '@penstock/json';
import { useMutation } from '@tanstack/react-query';
import { History } from 'lucide-react';
import { useEffect, useMemo, useRef, useState } from 'react';
import { faultsOf } from '../data/errors';
import { transport } from '../data/transport';
import { FaultList } from '../forms/context';
import type { Definition } from '../graph/model';
import { whole } from '../ui/words';
import { Report } from './backtest-report';
import { meaningOf } from './meaning';
import { OtherVariables } from './other-variables';

const tests = createClient(TestService, transport);

const DAY_MS = 86_400_000;
const SPANS = [
  { value: '1', label: 'The last day' },
  { value: '7', label: 'The last week' },
  { value: '30', label: 'The last 30 days' },
  { value: '', label: 'All that is kept' },
];
const LIMITS = [1000, 10_000, 100_000].map((limit) => ({
  value: String(limit),
  label: `${whole(limit)} runs`,
}));

interface Props {
  pipeline: Pipeline;
  definition: Definition;
  isSound: boolean;
}

export function BacktestPanel({ pipeline, definition, isSound }: Props) {
  const [days, setDays] = useState('7');
  const [limit, setLimit] = useState('10000');
  const [found, setFound] = useState<{ report: BacktestPipelineResponse; meaning: string }>();
  const [variables, setVariables] = useState<Record<string, string>>({});
  const stopper = useRef<AbortController>(undefined);
  useEffect(() => () => stopper.current?.abort(), []);

  const running = useMutation({
    async mutationFn() {
      const { signal } = (stopper.current = new AbortController());
      const since = days ? timestampOf(new Date(Date.now() - Number(days) * DAY_MS)) : undefined;
      const request = {
        pipeline: pipeline.id,
        definitionJson: printJson(definition ?? null),
        since,
        variables,
        limit: Number(limit),
      };
      const meaning = meaningOf(definition) + printJson(variables);
      setFound(undefined);
      try {
        for await (const report of tests.backtestPipeline(request, { signal })) {
          setFound({ report, meaning });
        }
      } catch (error) {
        setFound(undefined);
        if (!signal.aborted) throw error;
      }
    },
  });
  const isOutdated = useMemo(
    () => found && found.meaning !== meaningOf(definition) + printJson(variables),
    [found?.meaning, definition, variables],
  );

  return (
    <Stack p="md">
      <Text size="sm" c="dimmed">
        See what this draft would have done to recorded runs. Nothing is sent, and nothing is saved.
      </Text>
      <Group grow gap="xs">
        <NativeSelect
          label="Runs of"
          data={SPANS}
          value={days}
          onChange={({ target }) => setDays(target.value)}
        />
        <NativeSelect
          label="At most"
          data={LIMITS}
          value={limit}
          onChange={({ target }) => setLimit(target.value)}
        />
      </Group>
      <OtherVariables definition={definition} values={variables} onChange={setVariables} />
      {running.isPending ? (
        <Button variant="default" onClick={() => stopper.current?.abort()}>
          Stop
        </Button>
      ) : (
        <Button
          leftSection={<History size={15} />}
          disabled={!isSound}
          onClick={() => running.mutate()}
        >
          Run backtest
        </Button>
      )}
      {!isSound && (
        <Text size="sm" c="dimmed">
          Fix the graph's faults first.
        </Text>
      )}
      <FaultList faults={faultsOf(running.error)} />
      {isOutdated && (
        <Alert color="gray" py={6}>
          The graph has changed since. Run the backtest again.
        </Alert>
      )}
      {found && <Report report={found.report} definition={definition} />}
    </Stack>
  );
}
