import { Anchor, Button, Checkbox, NativeSelect, Stack, Text, TextInput } from '@mantine/core';
import { DurableRunService, MAIN_HANDLER, type CodeHandler, type Pipeline } from '@penstock/api';
import { printJson, type Json } from '@penstock/json';
import { Lock, Play } from 'lucide-react';
import { useMemo, useState } from 'react';
import { Link, useNavigate } from 'react-router';
import { v4 as uuid } from 'uuid';
import { call, useChange } from '../data/calls';
import { faultsOf } from '../data/errors';
import { useSearch } from '../data/search';
import { SchemaForm, useReadability } from '../forms/form';
import { blankOf, type Schema } from '../forms/schema';
import { codeOf, usePipeline } from '../pipelines/queries';
import { useCan } from '../session/session';
import { Body } from '../ui/page';
import { Empty } from '../ui/states';
import { inputSchemaOf } from './input-schema';

const { startRun } = DurableRunService.method;

const ANY_JSON: Schema = { format: 'json', title: 'Input', examples: ['{}'] };

export function StartTab() {
  const pipeline = usePipeline();
  const [search, setSearch] = useSearch();
  const handlers = codeOf(pipeline)?.handlers.filter((each) => !each.private) ?? [];
  const handler =
    [search('handler'), MAIN_HANDLER]
      .map((name) => handlers.find((each) => each.name === name))
      .find(Boolean) ?? handlers[0];
  if (!useCan()(startRun)) {
    return (
      <Empty icon={Lock} title="This is not open to you">
        Starting a run takes the role operator or above.
      </Empty>
    );
  }
  if (!pipeline.enabled) {
    return (
      <Empty icon={Play} title="It is disabled">
        Enable it to start a run.
      </Empty>
    );
  }
  return (
    <Body width={560}>
      {handlers.length > 1 && (
        <NativeSelect
          label="Handler"
          data={handlers.map(({ name }) => name)}
          value={handler?.name}
          onChange={({ target }) => setSearch({ handler: target.value })}
        />
      )}
      <Text size="sm" c="dimmed" className="prose">
        {handler?.description ?? 'This starts a real run, which does all that the pipeline says.'}
      </Text>
      <StartForm key={handler?.name} pipeline={pipeline} handler={handler} />
    </Body>
  );
}

function StartForm({
  pipeline,
  handler,
}: {
  pipeline: Pipeline;
  handler: CodeHandler | undefined;
}) {
  const navigate = useNavigate();
  const code = codeOf(pipeline);
  const form = useMemo(() => inputSchemaOf(pipeline, handler), [pipeline, handler?.name]);
  const [isJson, setIsJson] = useState(false);
  const schema = isJson ? ANY_JSON : form;
  const [input, setInput] = useState<Json | undefined>(() => blankOf(schema, schema));
  const [targetKey, setTargetKey] = useState(code?.targetKey ?? '');
  // Pressing again after a lost answer starts nothing more.
  const [keys] = useState(new Map<string, string>());
  const { isReadable, onUnreadable } = useReadability();
  const needsKey =
    code?.kind === 'object' || (code?.kind === 'workflow' && handler?.name !== MAIN_HANDLER);

  const starting = useChange(async () => {
    const inputJson = printJson(input ?? {});
    const attempt = JSON.stringify([targetKey, inputJson]);
    const idempotencyKey = keys.get(attempt) ?? uuid();
    keys.set(attempt, idempotencyKey);
    const { run, existing, conflict } = await call(startRun, {
      pipeline: pipeline.id,
      handler: handler?.name,
      targetKey,
      inputJson,
      idempotencyKey,
    });
    // The first run's page would look like the outcome of this start.
    if (existing && targetKey && !needsKey) return { targetKey, runId: run?.id, conflict };
    await navigate(`/runs/${run?.id}`);
    return undefined;
  });
  const used = starting.data?.targetKey === targetKey ? starting.data : undefined;
  return (
    <Stack
      component="form"
      onSubmit={(event) => {
        event.preventDefault();
        starting.mutate(undefined);
      }}
    >
      {code && code.kind !== 'service' && (
        <TextInput
          label={code.kind === 'object' ? 'Key' : 'Workflow id'}
          description={
            needsKey ? 'Which one is meant.' : 'An id runs once. Leave it empty for a new one.'
          }
          required={needsKey}
          error={used && <UsedId {...used} />}
          errorProps={{ role: 'alert' }}
          value={targetKey}
          onChange={({ target }) => setTargetKey(target.value)}
        />
      )}
      <SchemaForm
        schema={schema}
        name="input"
        value={input}
        onChange={setInput}
        faults={faultsOf(starting.error)}
        onUnreadable={onUnreadable}
      />
      <Checkbox
        label="Write the input as JSON"
        checked={isJson}
        disabled={!isReadable}
        onChange={({ target }) => setIsJson(target.checked)}
      />
      <Button
        type="submit"
        w="fit-content"
        leftSection={<Play size={15} />}
        disabled={!isReadable}
        loading={starting.isPending}
      >
        Start run
      </Button>
    </Stack>
  );
}

function UsedId({ runId, conflict }: { runId: string | undefined; conflict: string }) {
  return (
    <>
      This id has already run{conflict && ' with other input'}, so nothing was started. Use a new
      id, or{' '}
      <Anchor component={Link} to={`/runs/${runId}`} inherit underline="always">
        see that run
      </Anchor>
      .
    </>
  );
}
