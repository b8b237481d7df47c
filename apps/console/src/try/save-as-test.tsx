import { Button, Checkbox, Modal, Stack, Text, TextInput } from '@mantine/core';
import type { RunDocument } from '@penstock/api';
import type { Json, JsonObject } from '@penstock/json';
import { FlaskConical } from 'lucide-react';
import { useState } from 'react';
import { useChange } from '../data/calls';
import { faultsOf } from '../data/errors';
import { FaultList } from '../forms/context';
import { objectOf, textOf } from '../forms/schema';
import { aboutRun } from '../ui/words';
import { mocksOf } from './stand-ins';

/** What a saved test expects if it is to end as this run did. */
export function expectationOf(
  { errorClass, violations, output }: Pick<RunDocument, 'errorClass' | 'violations' | 'output'>,
  { checksOutput }: { checksOutput: boolean },
): JsonObject {
  return {
    outcome: errorClass ?? 'succeeded',
    violations: violations.map(({ code }) => code),
    ...(checksOutput && { output }),
  };
}

/** Adds a test, under another name if its own is taken. */
export function withTest(tests: Json[], added: JsonObject): Json[] {
  const taken = new Set(tests.map((test) => objectOf(test).name));
  let name = textOf(added.name);
  for (let number = 2; taken.has(name); number++) name = `${textOf(added.name)} (${number})`;
  return [...tests, { ...added, name }];
}

/** Turns a run into a saved test, which expects the same outcome from the same input, time and replies. */
export function SaveAsTest({
  run,
  onSave,
}: {
  run: RunDocument;
  onSave: (test: JsonObject) => Promise<void>;
}) {
  const [name, setName] = useState<string>();
  const [checksOutput, setChecksOutput] = useState(run.errorClass === null);
  const saving = useChange(async () => {
    const mocks = mocksOf(run);
    await onSave({
      name: name?.trim() ?? '',
      input: run.input,
      ...(run.startedAt && { now: run.startedAt }),
      ...(Object.keys(mocks).length > 0 && { mocks }),
      expect: expectationOf(run, { checksOutput }),
    });
    setName(undefined);
  });
  const suggestion = `${aboutRun(run) || 'This input'} ${run.errorClass === null ? 'is allowed' : 'is refused'}`;
  return (
    <>
      <Button
        variant="default"
        size="compact-sm"
        w="fit-content"
        leftSection={<FlaskConical size={14} />}
        onClick={() => setName(suggestion)}
      >
        Save as test
      </Button>
      <Modal opened={name !== undefined} onClose={() => setName(undefined)} title="Save as test">
        <Stack
          component="form"
          onSubmit={(event) => {
            event.preventDefault();
            saving.mutate(undefined);
          }}
        >
          <Text size="sm">
            A change that gives this input another outcome will be refused. The test keeps a copy of
            the input, which no erasure removes.
          </Text>
          <TextInput
            label="Name of the test"
            required
            data-autofocus
            maxLength={190}
            value={name ?? ''}
            onChange={({ target }) => setName(target.value)}
          />
          {run.errorClass === null && (
            <Checkbox
              label="Expect the same output too"
              checked={checksOutput}
              onChange={({ target }) => setChecksOutput(target.checked)}
            />
          )}
          <FaultList
            faults={faultsOf(saving.error).map(({ message }) => ({ path: '', message }))}
          />
          <Button type="submit" loading={saving.isPending}>
            Add the test
          </Button>
        </Stack>
      </Modal>
    </>
  );
}
