import { Button, Group, Stack, Text, Title } from '@mantine/core';
import type { Json } from '@penstock/json';
import { FlaskConical, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { faultsOf } from '../data/errors';
import { FaultList } from '../forms/context';
import { objectOf, textOf } from '../forms/schema';
import { IconButton, Pill } from '../ui/bits';
import { JsonView } from '../ui/json-view';
import { Empty } from '../ui/states';
import { counted, whole } from '../ui/words';
import { expectationOf } from './save-as-test';
import type { useSavedTests } from './saved-tests';

const TESTS_AT_A_TIME = 100;
const MOST_GAPS = 30;

interface Props extends ReturnType<typeof useSavedTests> {
  tests: Json[];
  /** Unset for someone who may only read. */
  onChange: ((tests: Json[]) => void) | undefined;
}

export function SavedTestsPanel({ tests, outcome, error, onChange }: Props) {
  const [shownCount, setShownCount] = useState(TESTS_AT_A_TIME);
  if (tests.length === 0) {
    return (
      <Empty icon={FlaskConical} title="No saved tests">
        A saved test refuses any change that breaks it. To make one, choose Save as test on a run,
        or on the result under Test.
      </Empty>
    );
  }
  const { results = [], gaps = [] } = outcome ?? {};
  const failed = results.filter(({ failure }) => failure).length;
  // Those that fail come first.
  const rows = tests
    .map((test, index) => ({ test: objectOf(test), index, result: results[index] }))
    .toSorted((left, right) => Number(!left.result?.failure) - Number(!right.result?.failure));
  return (
    <Stack p="md" gap="sm">
      <Text size="sm" role="status">
        {outcome
          ? `${whole(results.length - failed)} of ${counted(results.length, 'test')} ${results.length - failed === 1 ? 'passes' : 'pass'} on this draft.`
          : counted(tests.length, 'test')}
        {failed > 0 && ' It cannot be saved until all do.'}
      </Text>
      <FaultList faults={faultsOf(error)} />
      <ul className="rows" aria-label="Saved tests">
        {rows.slice(0, shownCount).map(({ test, index, result }) => {
          const { run, failure } = result ?? {};
          const accept = () =>
            run &&
            onChange?.(
              tests.with(index, {
                ...test,
                expect: expectationOf(run, {
                  checksOutput: objectOf(test.expect).output !== undefined,
                }),
              }),
            );
          return (
            <li key={textOf(test.name)}>
              <Group gap="xs" wrap="nowrap">
                <Text size="sm" fw={560} flex={1} className="prose">
                  {textOf(test.name)}
                </Text>
                {result && (
                  <Pill tone={failure ? 'bad' : 'good'}>{failure ? 'Fails' : 'Passes'}</Pill>
                )}
                {onChange && (
                  <IconButton
                    icon={Trash2}
                    label={`Remove the test ${textOf(test.name)}`}
                    onClick={() => onChange(tests.toSpliced(index, 1))}
                  />
                )}
              </Group>
              {failure && (
                <Text size="xs" c="var(--bad)" className="prose">
                  {failure}
                </Text>
              )}
              {failure && run && onChange && (
                <Button size="compact-xs" variant="default" mt={4} onClick={accept}>
                  Expect what came
                </Button>
              )}
              <details>
                <summary>Its input, and what it expects</summary>
                <JsonView value={test} label={`The test ${textOf(test.name)}`} />
              </details>
            </li>
          );
        })}
      </ul>
      {rows.length > shownCount && (
        <Button variant="default" onClick={() => setShownCount(shownCount + TESTS_AT_A_TIME)}>
          Show more
        </Button>
      )}
      {gaps.length > 0 && (
        <div>
          <Title order={2} size="h3">
            No test reaches
          </Title>
          <Text size="sm" c="dimmed" className="prose">
            {gaps.slice(0, MOST_GAPS).join('\n')}
            {gaps.length > MOST_GAPS && `\nAnd ${whole(gaps.length - MOST_GAPS)} more`}
          </Text>
        </div>
      )}
    </Stack>
  );
}
