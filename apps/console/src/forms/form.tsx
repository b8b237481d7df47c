import { Stack } from '@mantine/core';
import type { Json } from '@penstock/json';
import type { Violation } from '@penstock/validation';
import { useEffect, useReducer, useRef } from 'react';
import { FaultList, FormContext, pathOf } from './context';
import { Field } from './field';
import { isWithin } from './paths';
import type { Schema } from './schema';

/** Counts the fields that hold text which is no value. Give `onUnreadable` to the form. */
export function useReadability() {
  const [count, onUnreadable] = useReducer((sum: number, change: 1 | -1) => sum + change, 0);
  return { isReadable: count === 0, onUnreadable };
}

interface Props {
  schema: Schema;
  value: Json | undefined;
  onChange: (value: Json | undefined) => void;
  /** What the server calls the whole value in the paths of its faults. */
  name?: string;
  faults: readonly Violation[];
  onUnreadable: (change: 1 | -1) => void;
}

/** The fields of a schema, with the server's faults on them. One that has no field is listed below. */
export function SchemaForm({ schema, value, onChange, name, faults, onUnreadable }: Props) {
  const at = name ? [name] : [];
  const paths = Object.keys(schema.properties ?? {}).map((member) => pathOf([...at, member]));
  const isOnField = ({ path }: Violation) => paths.some((each) => isWithin(path, each));
  const form = useRef<HTMLDivElement>(null);
  const refusal = JSON.stringify(faults);
  // The first fault may lie off the screen.
  useEffect(() => {
    const first = form.current?.querySelector<HTMLElement>(
      '[aria-invalid="true"], .mantine-InputWrapper-error, [role="alert"]',
    );
    if (faults.length === 0 || !first) return;
    first.scrollIntoView({ block: 'center' });
    first.focus({ preventScroll: true });
  }, [refusal]);
  return (
    <Stack gap="sm" ref={form}>
      <FormContext value={{ root: schema, faults: faults.filter(isOnField), onUnreadable }}>
        <Field
          schema={schema}
          label={schema.properties ? '' : (schema.title ?? 'Value')}
          at={at}
          isRequired
          value={value}
          onChange={onChange}
        />
      </FormContext>
      <FaultList faults={faults.filter((fault) => !isOnField(fault))} />
    </Stack>
  );
}
