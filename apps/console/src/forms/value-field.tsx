import { Group, NativeSelect, TextInput } from '@mantine/core';
import { ExactNumber, type Json } from '@penstock/json';
import { useState } from 'react';
import { ChoiceField, JsonField, NumberField, shown, useInput, type InputProps } from './scalars';
import { numberOrText, readJson, useTypedText } from './typed-text';

const KINDS = [
  { value: 'text', label: 'Text' },
  { value: 'number', label: 'Number' },
  { value: 'flag', label: 'Yes/no' },
  { value: 'json', label: 'JSON' },
];

function kindOf(value: Json | undefined): string | undefined {
  if (value === undefined) return undefined;
  if (typeof value === 'string') return 'text';
  if (typeof value === 'number' || value instanceof ExactNumber) return 'number';
  return typeof value === 'boolean' ? 'flag' : 'json';
}

function converted(value: Json | undefined, kind: string): Json | undefined {
  if (kind === 'flag') return value !== false && value !== 'false';
  if (value === undefined) return undefined;
  if (kind === 'text') return shown(value);
  return kind === 'number' ? numberOrText(shown(value)) : (readJson(shown(value)).value ?? value);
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
export function ValueField({ like, ...props }: InputProps & { like?: Json | undefined }) {
  const { value, onChange, label, isBare } = props;
  const [chosen, choose] = useState<string>();
  // The box that is being typed in stays, whatever its text comes to be.
  const [hasTyped, setHasTyped] = useState(false);
  const [text, remember] = useTypedText(value, shown);
  const input = useInput(props);
  const kind = kindOf(value) ?? chosen ?? kindOf(like) ?? 'text';
  // A text such as "50" that was here already must stay one.
  const [wasText] = useState(typeof value === 'string');
  const staysText = chosen ? chosen === 'text' : wasText || typeof like === 'string';

  const type = (next: string) => {
    const read = staysText ? next : guessed(next);
    const given = next === '' ? undefined : read;
    setHasTyped(true);
    remember(next, given);
    onChange(given);
  };
  const shownKind = chosen === 'json' || chosen === 'number' ? chosen : kind;

  function field() {
    if (chosen === 'number') return <NumberField {...props} />;
    if (shownKind === 'json' && !hasTyped) return <JsonField {...props} rows={1} />;
    if (shownKind === 'flag' && !hasTyped) {
      return <ChoiceField {...props} schema={{ enum: [true, false] }} isRequired />;
    }
    return (
      <TextInput
        {...input}
        autoComplete="off"
        value={text}
        onChange={({ target }) => type(target.value)}
      />
    );
  }

  return (
    <Group gap={6} wrap="nowrap" align="flex-start">
      <div style={{ flex: 1, minWidth: 0 }}>{field()}</div>
      <NativeSelect
        aria-label={`Kind of ${label.toLowerCase()}`}
        w={108}
        mt={isBare ? 0 : 24}
        data={KINDS}
        value={shownKind}
        onChange={({ target }) => {
          choose(target.value);
          setHasTyped(false);
          onChange(converted(value, target.value));
        }}
      />
    </Group>
  );
}
