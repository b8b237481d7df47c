import { Combobox, Stack, Text, Textarea, useCombobox } from '@mantine/core';
import { evaluateFormula, FUNCTION_NAMES, StepError } from '@penstock/graph';
import { isJsonObject, printJson, type JsonObject } from '@penstock/json';
import { useRef, useState } from 'react';
import { useForm } from '../forms/context';
import { suggestionsFor } from '../forms/paths';
import { shown, useInput, type InputProps } from '../forms/scalars';
import { valuesByName } from '../pipelines/queries';
import { Muted } from '../ui/bits';

const MOST_OFFERED = 8;
const LONGEST_VALUE = 200;

/** A formula, with completions, a mark at its fault, and its value on the sample. */
export function FormulaField(props: InputProps) {
  const { sample, variables = [] } = useForm();
  const input = useInput(props);
  const text = shown(props.value ?? '');
  const box = useRef<HTMLTextAreaElement>(null);
  const [caret, setCaret] = useState<number>();
  const combobox = useCombobox();

  const [word = ''] =
    (caret !== undefined && /[$\p{L}_][\p{L}\d_.$[\]]*$/u.exec(text.slice(0, caret))) || [];
  const names = new Map([
    ...suggestionsFor(props.at, sample, variables),
    ...FUNCTION_NAMES.map((name) => [`${name}(`, 'a function'] as const),
  ]);
  const offered = word
    ? [...names.keys()]
        .filter((name) => name.startsWith(word) && name !== word)
        .slice(0, MOST_OFFERED)
    : [];

  function complete(name: string): void {
    const start = (caret ?? 0) - word.length;
    props.onChange(text.slice(0, start) + name + text.slice(caret));
    combobox.closeDropdown();
    setCaret(undefined);
    requestAnimationFrame(() =>
      box.current?.setSelectionRange(start + name.length, start + name.length),
    );
  }

  return (
    <Stack gap={2}>
      <Combobox
        store={combobox}
        onOptionSubmit={complete}
        position="bottom-start"
        width="max-content"
      >
        <Combobox.Target>
          <Textarea
            {...input}
            ref={box}
            classNames={{ input: 'mono' }}
            spellCheck={false}
            autosize
            maxRows={8}
            value={text}
            onBlur={() => combobox.closeDropdown()}
            onChange={({ target }) => {
              props.onChange(target.value || undefined);
              setCaret(target.selectionStart);
              combobox.resetSelectedOption();
              combobox.openDropdown();
            }}
          />
        </Combobox.Target>
        <Combobox.Dropdown hidden={offered.length === 0}>
          <Combobox.Options aria-label="Completions">
            {offered.map((name) => (
              <Combobox.Option key={name} value={name} className="mono">
                {name} <Muted>{names.get(name)}</Muted>
              </Combobox.Option>
            ))}
          </Combobox.Options>
        </Combobox.Dropdown>
      </Combobox>
      {input.error ? (
        <FaultMark text={text} fault={input.error} />
      ) : (
        text &&
        isJsonObject(sample) && (
          <Text size="xs" c="dimmed" className="prose">
            {valueOn(text, sample, valuesByName(variables))}
          </Text>
        )
      )}
    </Stack>
  );
}

function FaultMark({ text, fault }: { text: string; fault: string }) {
  const [, line = '1', column] = /^At (?:line (\d+), )?column (\d+)/.exec(fault) ?? [];
  if (!column) return null;
  const characters = Array.from(text.split('\n')[Number(line) - 1] ?? '');
  const at = Number(column) - 1;
  return (
    <div className="detail mono prose" aria-hidden>
      {characters.slice(0, at).join('')}
      <mark data-tone="bad">{characters[at] ?? ' '}</mark>
      {characters.slice(at + 1).join('')}
    </div>
  );
}

function valueOn(formula: string, input: JsonObject, variables: Record<string, string>): string {
  try {
    const value = evaluateFormula(formula, {
      input,
      variables,
      startedAt: new Date().toISOString(),
    });
    return `On the sample: ${printJson(value).slice(0, LONGEST_VALUE)}`;
  } catch (error) {
    // A formula is shown before it has been checked, so it may not even be one.
    return error instanceof StepError ? `No value on the sample: ${error.message}` : '';
  }
}
