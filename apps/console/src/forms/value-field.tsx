import { Group, Input, NativeSelect, Stack, TextInput } from '@mantine/core';
import { ExactNumber, isJsonObject, type Json } from '@penstock/json';
import { useState } from 'react';
import { useForm } from './context';
import type { NestingProps } from './rows';
import { ChoiceField, JsonField, NumberField, shown, useInput } from './scalars';
import { ANY_FIELDS, listOf, objectOf, resolve, type Schema } from './schema';
import { numberOrText, readJson, useTypedText } from './typed-text';

const KINDS = [
  { value: 'text', label: 'Text' },
  { value: 'number', label: 'Number' },
  { value: 'flag', label: 'Yes/no' },
  { value: 'array', label: 'List' },
  { value: 'object', label: 'Fields' },
  { value: 'null', label: 'Null' },
  { value: 'json', label: 'JSON' },
];

const ANY_LIST: Schema = { type: 'array', items: { title: 'Item' } };

/** A value of more parts than this is shown as JSON at first, since so many fields are slow to draw. */
const MOST_PARTS = 200;

function kindOf(value: Json | undefined): string | undefined {
  if (value === undefined) return undefined;
  if (value === null) return 'null';
  if (typeof value === 'string') return 'text';
  if (typeof value === 'number' || value instanceof ExactNumber) return 'number';
  if (typeof value === 'boolean') return 'flag';
  return Array.isArray(value) ? 'array' : 'object';
}

const isScalar = (value: Json | undefined) =>
  value !== null && !Array.isArray(value) && !isJsonObject(value);

const partsOf = (value: Json | undefined) =>
  isJsonObject(value) ? Object.values(value) : listOf(value);

function isLarge(value: Json | undefined): boolean {
  let parts = partsOf(value);
  for (let index = 0; index < parts.length && parts.length <= MOST_PARTS; index++) {
    parts = parts.concat(partsOf(parts[index]));
  }
  return parts.length > MOST_PARTS;
}

/** Keeps as much of a value as another kind can hold. */
function converted(value: Json | undefined, kind: string): Json | undefined {
  if (kind === 'null') return null;
  if (kind === 'flag') return value !== false && value !== 'false';
  const text = shown(value ?? '');
  const read = readJson(text).value;
  if (kind === 'json') return read === undefined ? value : read;
  if (kind === 'object') return objectOf(read);
  const isEmpty = ['', '[]', '{}'].includes(text);
  if (kind === 'array') return Array.isArray(read) || isEmpty ? listOf(read) : [value ?? null];
  if (isEmpty) return undefined;
  return kind === 'text' ? text : numberOrText(text);
}

/** The one choice of a union that is a list or an object, or else any list or object. */
function partsSchemaOf({ anyOf, oneOf }: Schema, type: string, root: Schema): Schema {
  const [only, ...others] = (anyOf ?? oneOf ?? []).filter(
    (choice) => resolve(choice, root).type === type,
  );
  if (only && others.length === 0) return only;
  return type === 'array' ? ANY_LIST : ANY_FIELDS;
}

/** `{"amount": {{order.total}}}` means the value itself, which a graph writes as `"{{order.total}}"`. */
function withQuotedPlaceholders(text: string): string {
  return text.replace(/"(?:[^"\\]|\\.)*"|\{\{[^{}]*\}\}/g, (part) =>
    part.startsWith('"') ? part : JSON.stringify(part),
  );
}

/** `50`, `true`, `[1]` and `{"a": 1}` are what they look like. Anything else is text. */
function guessed(text: string): Json {
  return /^\s*(?:[[{]|true|false)/.test(text)
    ? (readJson(withQuotedPlaceholders(text)).value ?? text)
    : numberOrText(text);
}

/** Any value. Until a kind is chosen it is guessed, unless the value that it is `like` is text. */
export function ValueField({ like, nested: Nested, ...props }: NestingProps) {
  const { value, onChange, label, isBare } = props;
  const { root } = useForm();
  const [chosen, choose] = useState(() => (isLarge(value) ? 'json' : undefined));
  // The box that is being typed in stays, whatever its text comes to be.
  const [hasTyped, setHasTyped] = useState(false);
  const [text, remember] = useTypedText(value, shown);
  const bare = { ...props, isBare: true };
  const input = useInput(bare);
  // An element or a member that has just been added holds an empty text, whatever it is to be.
  const kind =
    kindOf(value === '' ? undefined : value) ??
    chosen ??
    kindOf(isScalar(like) ? like : '') ??
    'text';
  // A text such as "50" that was here already must stay one.
  const [wasText] = useState(typeof value === 'string' && value !== '');
  const staysText = chosen ? chosen === 'text' : wasText || typeof like === 'string';

  const type = (next: string) => {
    const read = staysText ? next : guessed(next);
    const given = next === '' ? undefined : read;
    setHasTyped(true);
    remember(next, given);
    onChange(given);
  };
  const shownKind = chosen === 'json' || chosen === 'number' ? chosen : kind;

  const kinds = (
    <NativeSelect
      aria-label={`Kind of ${label.toLowerCase()}`}
      w={108}
      flex="none"
      data={KINDS}
      value={shownKind}
      onChange={({ target }) => {
        choose(target.value);
        setHasTyped(false);
        onChange(converted(value, target.value));
      }}
    />
  );
  const hasParts = (shownKind === 'array' || shownKind === 'object') && !hasTyped;

  function field() {
    if (chosen === 'number') return <NumberField {...bare} />;
    if (shownKind === 'json' && !hasTyped) return <JsonField {...bare} rows={1} />;
    if (shownKind === 'flag' && !hasTyped) {
      return <ChoiceField {...bare} schema={{ enum: [true, false] }} isRequired />;
    }
    return (
      <TextInput
        {...input}
        {...(value === null && !hasTyped ? { value: '', placeholder: 'null' } : { value: text })}
        autoComplete="off"
        onChange={({ target }) => type(target.value)}
      />
    );
  }

  return (
    <Stack gap={4} role={hasParts ? 'group' : undefined} aria-label={hasParts ? label : undefined}>
      {!isBare && (
        <div>
          <Input.Label labelElement="div" required={props.isRequired}>
            {label}
          </Input.Label>
          {props.schema.description && (
            <Input.Description>{props.schema.description}</Input.Description>
          )}
        </div>
      )}
      <Group gap={6} wrap="nowrap" align="flex-start">
        {!hasParts && <div style={{ flex: 1, minWidth: 0 }}>{field()}</div>}
        {kinds}
      </Group>
      {hasParts && (
        <Nested {...bare} schema={partsSchemaOf(props.schema, shownKind, root)} isRequired />
      )}
    </Stack>
  );
}
