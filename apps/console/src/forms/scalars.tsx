import {
  Autocomplete,
  Checkbox,
  Group,
  NativeSelect,
  PasswordInput,
  Textarea,
  TextInput,
} from '@mantine/core';
import { printJson, type Json } from '@penstock/json';
import { useState } from 'react';
import { UNITS } from '../ui/words';
import { useFault, useForm, useUnreadable } from './context';
import { suggestionsFor } from './paths';
import type { FieldProps } from './schema';
import { numberOrText, readJson, useTypedText } from './typed-text';

export interface InputProps extends FieldProps {
  /** A field in a row of others has no label of its own to see. */
  isBare?: boolean;
  placeholder?: string;
  /** A field that takes any value starts with the kind of this one. */
  like?: Json | undefined;
}

const UNIT_NAMES = { d: 'days', h: 'hours', min: 'minutes', s: 'seconds', ms: 'ms' };

const FORMAT_EXAMPLES = new Map<string | undefined, string>([
  ['date', '2027-03-01'],
  ['date-time', '2027-03-01T09:00:00Z'],
  ['time', '09:00:00'],
]);

export const shown = (value: Json) => (typeof value === 'string' ? value : printJson(value));

export function useInput({ schema, at, label, isRequired, isBare, placeholder }: InputProps) {
  const { description, examples, format, default: fallback } = schema;
  const example = examples?.[0] ?? FORMAT_EXAMPLES.get(format);
  return {
    ...(isBare ? { 'aria-label': label } : { label, description, withAsterisk: isRequired }),
    'aria-required': isRequired,
    placeholder: placeholder ?? (fallback === undefined ? example : shown(fallback)),
    error: useFault(at),
    miw: 0,
  };
}

export function TextField(props: InputProps) {
  const { schema, value, onChange } = props;
  const input = {
    ...useInput(props),
    value: shown(value ?? ''),
    onChange: ({ target }: { target: { value: string } }) => onChange(target.value || undefined),
  };
  if (schema.format === 'password') return <PasswordInput {...input} autoComplete="new-password" />;
  const canHaveLines =
    schema.format === 'template' || input.value.includes('\n') || (schema.maxLength ?? 0) > 2000;
  return canHaveLines ? (
    <Textarea {...input} autosize maxRows={8} />
  ) : (
    <TextInput {...input} autoComplete="off" />
  );
}

export function PathField(props: InputProps) {
  const { sample, variables } = useForm();
  const suggestions = suggestionsFor(props.at, sample, variables);
  return (
    <Autocomplete
      {...useInput(props)}
      classNames={{ input: 'mono', option: 'mono' }}
      data={[...suggestions.keys()]}
      limit={50}
      renderOption={({ option }) => (
        <Group justify="space-between" wrap="nowrap" w="100%">
          <span>{option.value}</span>
          <span style={{ color: 'var(--mantine-color-dimmed)', whiteSpace: 'nowrap' }}>
            {suggestions.get(option.value)}
          </span>
        </Group>
      )}
      comboboxProps={{ width: 'max-content', position: 'bottom-start' }}
      value={shown(props.value ?? '')}
      onChange={(text) => props.onChange(text || undefined)}
    />
  );
}

export function NumberField(props: InputProps) {
  const [text, remember] = useTypedText(props.value, shown);
  const type = (next: string) => {
    const value = next === '' ? undefined : numberOrText(next);
    remember(next, value);
    props.onChange(value);
  };
  return (
    <TextInput
      {...useInput(props)}
      inputMode="decimal"
      autoComplete="off"
      value={text}
      onChange={({ target }) => type(target.value)}
    />
  );
}

/** Milliseconds, typed in the largest unit that they fill. */
export function DurationField(props: InputProps) {
  const { schema, value, onChange, label } = props;
  const first = value ?? schema.default;
  const fitting = UNITS.find(
    ([, size]) => typeof first === 'number' && first > 0 && first % size === 0,
  );
  const [chosen, choose] = useState<number>(fitting?.[1] ?? 1000);
  const inUnits = (ms: Json) => (typeof ms === 'number' ? String(ms / chosen) : shown(ms));
  const [text, remember] = useTypedText(value, inUnits);
  const type = (next: string, size: number) => {
    const amount = next === '' ? undefined : numberOrText(next);
    const ms = typeof amount === 'number' ? Math.round(amount * size) : amount;
    choose(size);
    remember(next, ms);
    onChange(ms);
  };
  const unit = (
    <NativeSelect
      aria-label={`Unit of ${label.toLowerCase()}`}
      w={108}
      mt={props.isBare ? 0 : 24}
      data={UNITS.map(([name, size]) => ({ value: String(size), label: UNIT_NAMES[name] }))}
      value={chosen}
      onChange={({ target }) => type(text, Number(target.value))}
    />
  );
  return (
    <Group gap={6} wrap="nowrap" align="flex-start">
      <TextInput
        {...useInput(props)}
        placeholder={inUnits(schema.default ?? '')}
        flex={1}
        inputMode="decimal"
        value={text}
        onChange={({ target }) => type(target.value, chosen)}
      />
      {unit}
    </Group>
  );
}

export function BooleanField({ schema, value, onChange, at, label }: FieldProps) {
  return (
    <Checkbox
      label={label}
      description={schema.description}
      error={useFault(at)}
      disabled={schema.isDisabled}
      checked={(value ?? schema.default) === true}
      onChange={({ target }) => onChange(target.checked)}
    />
  );
}

export function ChoiceField(props: InputProps) {
  const { schema, value, onChange, isRequired } = props;
  const { placeholder, ...input } = useInput(props);
  const listed = schema.enum ?? [];
  const isListed =
    value === undefined || listed.some((each) => printJson(each) === printJson(value));
  const choices = isListed ? listed : [...listed, value];
  const none =
    isRequired && value !== undefined
      ? []
      : [{ value: '', label: placeholder ? `${placeholder} (default)` : 'Choose…' }];
  return (
    <NativeSelect
      {...input}
      data={[...none, ...choices.map((each) => ({ value: printJson(each), label: shown(each) }))]}
      value={value === undefined ? '' : printJson(value)}
      onChange={({ target }) => onChange(readJson(target.value).value)}
    />
  );
}

export function JsonField({ rows = 2, ...props }: InputProps & { rows?: number }) {
  const input = useInput(props);
  const [text, remember] = useTypedText(props.value, (value) => printJson(value, 2));
  const { fault } = readJson(text);
  useUnreadable(fault !== undefined);
  const type = (next: string) => {
    const read = readJson(next);
    remember(next, read.fault ? props.value : read.value);
    if (!read.fault) props.onChange(read.value);
  };
  return (
    <Textarea
      {...input}
      error={fault ?? input.error}
      placeholder={input.placeholder ?? 'JSON'}
      classNames={{ input: 'mono' }}
      spellCheck={false}
      autosize
      minRows={rows}
      maxRows={Math.max(rows, 18)}
      value={text}
      onChange={({ target }) => type(target.value)}
    />
  );
}
