import { Button, Stack } from '@mantine/core';
import { parseOwnJson, printJson, type Json } from '@penstock/json';
import { useState } from 'react';
import { useChange } from '../data/calls';
import { SchemaForm, useReadability } from '../forms/form';
import { objectOf, type Schema } from '../forms/schema';
import { asShown, startOf } from '../forms/shown';
import { confirmDone } from '../ui/action';
import { fieldFaultsOf } from '../ui/refusal';
import { Steady } from '../ui/steady';
import type { Submit } from './showing';

/** Penstock's own page for a form, which a request names as `ENGINE_WIDGETS.form`. */
export function FormPage({
  input,
  schemaJson,
  submit,
}: {
  input: Json;
  schemaJson: string;
  /** Unset for someone who may only look. */
  submit: Submit | undefined;
}) {
  const { schema: own, values } = objectOf(input);
  const [schema] = useState(() => parseOwnJson<Schema>(own ? printJson(own) : schemaJson || '{}'));
  const [data, setData] = useState(() => startOf(schema, values));
  const { isReadable, onUnreadable } = useReadability();
  const sending = useChange(async () =>
    submit?.(printJson(asShown(schema, data) ?? {})).then(() => confirmDone('Submitted.')),
  );
  return (
    <Stack gap="sm" align="stretch">
      <SchemaForm
        schema={schema}
        name="data"
        value={data}
        onChange={setData}
        faults={fieldFaultsOf(sending.error)}
        onUnreadable={onUnreadable}
      />
      {submit && (
        <Steady layout={String(sending.submittedAt)}>
          <div>
            <Button
              className="answer"
              loading={sending.isPending}
              disabled={!isReadable}
              onClick={() => sending.mutate(undefined)}
            >
              Submit
            </Button>
          </div>
        </Steady>
      )}
    </Stack>
  );
}
