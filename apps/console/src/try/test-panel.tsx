import { Button, Group, NativeSelect, SegmentedControl, Stack, Text, Title } from '@mantine/core';
import { runDocument, TestService, type Pipeline } from '@penstock/api';
import { printJson, type Json, type JsonObject } from '@penstock/json';
import { useMutation } from '@tanstack/react-query';
import { Play } from 'lucide-react';
import { useMemo, useState } from 'react';
import { call } from '../data/calls';
import { faultsOf } from '../data/errors';
import { isSame } from '../editor/merge';
import { FaultList, FormContext } from '../forms/context';
import { Field } from '../forms/field';
import { useReadability } from '../forms/form';
import { JsonField } from '../forms/scalars';
import { type Definition } from '../graph/model';
import { pathOverlay } from '../graph/overlay';
import { aboutRun, shortId } from '../ui/words';
import { inputSchemaOfGraph } from './input-schema';
import { meaningOf } from './meaning';
import type { Sample } from './sample';
import { StandInForm, standInsOf, type StandIn } from './stand-ins';
import { TestResult } from './test-result';

/** The last test, and what was typed for it. Its path shows until the draft, the input or a reply changes. */
export function useTest(definition: Definition, input: Json | undefined) {
  const [typed, setTyped] = useState(new Map<string, StandIn>());
  const running = useMutation({
    mutationFn: async (request: {
      pipeline: string;
      definitionJson: string;
      inputJson: string;
      mocksJson: string;
      send: boolean;
    }) => ({
      meaning: meaningOf(definition),
      input,
      typed,
      run: runDocument((await call(TestService.method.testPipeline, request)).run),
    }),
  });
  const { data } = running;
  const isCurrent = useMemo(
    () =>
      data?.typed === typed && isSame(data.input, input) && data.meaning === meaningOf(definition),
    [data, definition, input, typed],
  );
  const overlay = useMemo(
    () => (data && isCurrent ? pathOverlay(data.run.steps) : undefined),
    [data, isCurrent],
  );
  return { running, run: data?.run, isCurrent, overlay, typed, setTyped };
}

interface Props {
  test: ReturnType<typeof useTest>;
  definition: Definition;
  pipeline: Pipeline | undefined;
  sample: Sample;
  isSound: boolean;
  /** Someone who may not write tests what is saved. */
  isDraft: boolean;
  onSaveAsTest: ((test: JsonObject) => void) | undefined;
}

export function TestPanel({
  test,
  definition,
  pipeline,
  sample,
  isSound,
  isDraft,
  onSaveAsTest,
}: Props) {
  const { running, run, typed, setTyped } = test;
  const { isReadable, onUnreadable } = useReadability();
  const standIns = standInsOf(definition, typed, sample.run, pipeline?.gate ?? false);

  function start(): void {
    const mocks = standIns.flatMap(({ id, standIn: { isSent, ...mock } }) =>
      isSent ? [] : [[id, mock]],
    );
    running.mutate({
      pipeline: pipeline?.id ?? '',
      definitionJson: isDraft ? printJson(definition ?? null) : '',
      inputJson: printJson(sample.value ?? {}),
      mocksJson: printJson(Object.fromEntries(mocks)),
      // Every request that is not ticked has a mock.
      send: standIns.some(({ standIn }) => standIn.isSent),
    });
  }

  return (
    <Stack p="md">
      <FormContext value={{ root: {}, faults: [], onUnreadable }}>
        <Input definition={definition} sample={sample} />
        {standIns.length > 0 && (
          <details>
            <summary>
              {standIns.some(({ standIn }) => standIn.isSent)
                ? 'Some requests are really sent'
                : 'Nothing is sent. Choose the replies'}
            </summary>
            <Stack gap="xs">
              {standIns.map(({ id, node, around, standIn }) => (
                <StandInForm
                  key={id}
                  id={id}
                  node={node}
                  around={around}
                  standIn={standIn}
                  onChange={(next) => setTyped(new Map(typed).set(id, next))}
                />
              ))}
            </Stack>
          </details>
        )}
        {standIns.some(({ isInLoop, standIn }) => isInLoop && !standIn.isSent) && (
          <Text size="xs" c="dimmed">
            In a loop, every element gets the same reply. A backtest gives each its own.
          </Text>
        )}
      </FormContext>
      <Button
        leftSection={<Play size={15} />}
        disabled={!isSound || !isReadable}
        loading={running.isPending}
        onClick={start}
      >
        Run test
      </Button>
      {!isSound && (
        <Text size="sm" c="dimmed">
          Fix the graph's faults first.
        </Text>
      )}
      <FaultList faults={faultsOf(running.error)} />
      {run && (
        <TestResult
          run={run}
          definition={definition}
          isCurrent={test.isCurrent}
          onSaveAsTest={onSaveAsTest}
        />
      )}
    </Stack>
  );
}

function Input({ definition, sample }: Pick<Props, 'definition' | 'sample'>) {
  const schema = useMemo(() => inputSchemaOfGraph(definition), [definition]);
  const [view, setView] = useState('Form');
  const known = [
    ...new Map(
      [...(sample.run ? [sample.run] : []), ...sample.recent].map((run) => [run.id, run]),
    ).values(),
  ];
  const runs = known.map((run) => ({
    value: run.id,
    label: [shortId(run.id), aboutRun(run), run.errorClass ?? run.status.toLowerCase()]
      .filter(Boolean)
      .join(' · '),
  }));
  const input = { label: 'Input', isBare: true, at: [], value: sample.value, onChange: sample.set };
  return (
    <Stack gap="xs">
      <Group justify="space-between">
        <Title order={2}>Input</Title>
        <SegmentedControl
          size="xs"
          aria-label="View of the input"
          data={['Form', 'JSON']}
          value={view}
          onChange={setView}
        />
      </Group>
      {runs.length > 0 && (
        <NativeSelect
          label="From a past run"
          data={[{ value: '', label: 'As typed', disabled: true }, ...runs]}
          value={sample.isTyped ? '' : (sample.run?.id ?? '')}
          onChange={({ target }) => sample.takeFrom(target.value)}
        />
      )}
      {view === 'JSON' ? (
        <JsonField key={sample.origin} {...input} schema={{}} rows={6} />
      ) : (
        <Field key={sample.origin} {...input} schema={schema} isRequired />
      )}
    </Stack>
  );
}
