import { Alert, Checkbox, Group, TextInput } from '@mantine/core';
import { fields, isGate, PipelineService } from '@penstock/api';
import { printJson } from '@penstock/json';
import { useState } from 'react';
import { Navigate, useNavigate } from 'react-router';
import { call, useChange } from '../data/calls';
import { faultsOf } from '../data/errors';
import { useSearch } from '../data/search';
import { listOf, textOf } from '../forms/schema';
import { EXAMPLES } from '../pipelines/examples';
import { usePipelines } from '../pipelines/queries';
import { rivalryOf } from '../pipelines/triggers';
import { useRescue, useRescued } from '../session/rescue';
import { useCan } from '../session/session';
import { complain, confirmDone, notifyIfAwaitingReview, warn } from '../ui/action';
import { pipelinePath } from '../ui/bits';
import { Page } from '../ui/page';
import { Editor } from './editor';
import { NEW_GRAPH } from './edits';
import { withStepNames } from './faults';
import { useDraft } from './history';

const { createPipeline } = PipelineService.method;

const NEW = 'new-graph';

/** "Order checks" is `order-checks`. */
function keyFor(name: string): string {
  return name
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .replace(/[^a-z\d._]+/g, '-')
    .replace(/^[-._]+|-+$/g, '')
    .slice(0, 100);
}

/** Nothing is stored, and so nothing runs, until it is saved. */
export function NewGraphPage() {
  const navigate = useNavigate();
  const rescued = useRescued(NEW);
  const [search] = useSearch();
  const example = EXAMPLES.find((each) => each.key === search('example'));
  const first = rescued ?? example;
  const draft = useDraft(() => ({
    definition: first?.definition ?? NEW_GRAPH,
    tests: listOf(first?.tests),
  }));
  const [name, setName] = useState(textOf(first?.name));
  const [typedKey, setKey] = useState(textOf(rescued?.key) || undefined);
  const [trigger, setTrigger] = useState(textOf(first?.trigger));
  // Until the box is touched, it follows the trigger.
  const [chosenGate, setGate] = useState(
    typeof rescued?.gate === 'boolean' ? rescued.gate : undefined,
  );
  const gate = isGate({ gate: chosenGate, trigger: trigger.trim() });
  const key = typedKey ?? keyFor(name);
  const { definition = null, tests } = draft;
  const isChanged = definition !== NEW_GRAPH;
  useRescue(
    NEW,
    () => isChanged && { name, key, trigger, gate: chosenGate ?? null, definition, tests },
  );
  const others = usePipelines().data ?? [];
  const rivalry = rivalryOf({ key, trigger: trigger.trim() }, others);

  const saving = useChange(async () => {
    const request = {
      key,
      name,
      trigger: trigger.trim(),
      gate: chosenGate,
      definitionJson: printJson(definition),
      testsJson: printJson(tests),
    };
    const answer = await call(createPipeline, request).catch((error: unknown) => {
      complain(error);
      throw error;
    });
    if (!notifyIfAwaitingReview(answer)) confirmDone('Saved as version 1.');
    warn(answer.warnings.map((line) => withStepNames(line, definition)));
    await navigate(pipelinePath(key), { replace: true });
  });
  const refusalOf = (field: string) =>
    faultsOf(saving.error).find(({ path }) => path === field)?.message;
  const keyFault = others.some((each) => each.key === key)
    ? 'Another pipeline has this key.'
    : key && fields.key.safeParse(key).error?.issues[0]?.message;
  if (!useCan()(createPipeline)) return <Navigate to="/pipelines" replace />;

  return (
    <Page title="New graph" parent={{ to: '/pipelines', label: 'Pipelines' }}>
      <div className="page-head" style={{ paddingTop: 10 }} onInput={saving.reset}>
        <Group align="flex-start" gap="sm">
          <TextInput
            label="Name"
            w={{ base: '100%', xs: 240 }}
            placeholder="Order checks"
            error={refusalOf('name')}
            value={name}
            onChange={({ target }) => setName(target.value)}
          />
          <TextInput
            label="Key"
            w={{ base: '100%', xs: 220 }}
            withAsterisk
            placeholder="order-checks"
            classNames={{ input: 'mono' }}
            error={keyFault || refusalOf('key')}
            value={key}
            onChange={({ target }) => setKey(target.value)}
          />
          <TextInput
            label="Trigger"
            w={{ base: '100%', xs: 260 }}
            withAsterisk
            placeholder="order.pre, or event.OrderPaid"
            classNames={{ input: 'mono' }}
            error={refusalOf('trigger')}
            value={trigger}
            onChange={({ target }) => setTrigger(target.value)}
          />
          <Checkbox
            label="Gate"
            description="Callers wait for its answer"
            mt={26}
            checked={gate}
            onChange={({ target }) => setGate(target.checked)}
          />
          {rivalry && (
            <Alert color="yellow" py={8} flex={1} miw={260} style={{ alignSelf: 'flex-end' }}>
              {rivalry}
            </Alert>
          )}
        </Group>
      </div>
      <Editor
        draft={draft}
        isGate={gate}
        isChanged={isChanged && !saving.isSuccess}
        isSaving={saving.isPending}
        onSave={() => saving.mutate(undefined)}
      />
    </Page>
  );
}
