import { MultiSelect, Stack } from '@mantine/core';
import type { Json } from '@penstock/json';
import { useState } from 'react';
import { FieldGroup, useForm } from './context';
import { useFirstParts } from './first-parts';
import { AddButton, Removable, type NestingProps } from './rows';
import { shown, useInput } from './scalars';
import { blankOf, listOf, orEmpty, resolve, type FieldProps } from './schema';

export function ListField({
  schema,
  value,
  onChange,
  at,
  label,
  isRequired,
  isBare,
  nested: Nested,
}: NestingProps) {
  const { root } = useForm();
  // Moving an element gives its fields, which may hold half-typed text, to another. So they start anew.
  const [moves, setMoves] = useState(0);
  const list = listOf(value);
  const { isDrawn, countAdded, more } = useFirstParts(at, list.length);
  const element = resolve(schema.items ?? {}, root);
  const name = element.title ?? label.replace(/ies$/, 'y').replace(/s$/, '');
  const isLarge =
    element.type === 'object' || element.type === 'array' || element.oneOf !== undefined;
  const rearrange = (next: Json[]) => {
    setMoves(moves + 1);
    onChange(next.length > 0 || isRequired ? next : undefined);
  };
  const add = () => {
    countAdded();
    onChange([...list, orEmpty(blankOf(element, root))]);
  };

  return (
    <FieldGroup label={isBare ? '' : label} description={schema.description} at={at}>
      <Stack gap={6} key={moves}>
        {list.map((item, index) => {
          if (!isDrawn(index)) return null;
          const what = `${name} ${index + 1}`;
          const raise = () => rearrange(list.toSpliced(index, 1).toSpliced(index - 1, 0, item));
          return (
            <div
              key={index}
              role="group"
              aria-label={isLarge ? what : undefined}
              className={isLarge ? 'inset' : undefined}
            >
              <Removable
                what={what}
                onRemove={() => rearrange(list.toSpliced(index, 1))}
                onRaise={isLarge && index > 0 ? raise : undefined}
              >
                <Nested
                  schema={schema.items ?? {}}
                  label={what}
                  at={[...at, index]}
                  isBare
                  isRequired
                  value={item}
                  onChange={(next) => onChange(list.with(index, orEmpty(next)))}
                />
              </Removable>
            </div>
          );
        })}
        {more}
        <AddButton onClick={add}>Add {name.toLowerCase()}</AddButton>
      </Stack>
    </FieldGroup>
  );
}

export function TagsField(props: FieldProps) {
  const choices = resolve(props.schema.items ?? {}, useForm().root).enum ?? [];
  return (
    <MultiSelect
      {...useInput(props)}
      searchable
      data={choices.map(shown)}
      value={listOf(props.value).map(shown)}
      onChange={props.onChange}
    />
  );
}
