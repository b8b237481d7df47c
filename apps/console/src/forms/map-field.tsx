import { Stack, TextInput } from '@mantine/core';
import type { Json } from '@penstock/json';
import { useState } from 'react';
import { FieldGroup, useForm, useUnreadable } from './context';
import { useMemberOrder } from './member-order';
import { AddButton, Removable, type NestingProps } from './rows';
import { blankOf, objectOf } from './schema';

/** An object whose members the author names. */
export function MapField({
  schema,
  value,
  onChange,
  at,
  label,
  isRequired,
  nested: Nested,
}: NestingProps) {
  const { root } = useForm();
  const object = objectOf(value);
  const [entries, rememberOrder] = useMemberOrder(object);
  const member = typeof schema.additionalProperties === 'object' ? schema.additionalProperties : {};
  function keep(next: [string, Json][]): void {
    rememberOrder(next.map(([name]) => name));
    onChange(next.length > 0 || isRequired ? Object.fromEntries(next) : undefined);
  }
  return (
    <FieldGroup label={label} description={schema.description} at={at}>
      <Stack gap={6}>
        {entries.map(([name, item], index) => (
          <div key={`${index} of ${entries.length}`} className="inset">
            <Removable what={name || 'entry'} onRemove={() => keep(entries.toSpliced(index, 1))}>
              <Stack gap={6}>
                <MemberName
                  name={name}
                  isTaken={(other) => Object.hasOwn(object, other)}
                  onChange={(next) => keep(entries.with(index, [next, item]))}
                />
                <Nested
                  schema={member}
                  label={`Value of ${name}`}
                  placeholder="Value"
                  at={[...at, name]}
                  isBare
                  isRequired
                  value={item}
                  onChange={(next) => keep(entries.with(index, [name, next ?? '']))}
                />
              </Stack>
            </Removable>
          </div>
        ))}
        {!Object.hasOwn(object, '') && (
          <AddButton onClick={() => keep([...entries, ['', blankOf(member, root) ?? '']])}>
            Add to {label.toLowerCase()}
          </AddButton>
        )}
      </Stack>
    </FieldGroup>
  );
}

/** A name that another has is shown and refused, since taking it would replace that one. */
export function MemberName({
  name,
  isTaken,
  onChange,
  label,
}: {
  name: string;
  isTaken: (name: string) => boolean;
  onChange: (name: string) => void;
  label?: string;
}) {
  const [refused, setRefused] = useState<string>();
  useUnreadable(refused !== undefined);
  const type = (next: string) => {
    const isFree = next === name || !isTaken(next);
    setRefused(isFree ? undefined : next);
    if (isFree) onChange(next);
  };
  return (
    <TextInput
      label={label}
      aria-label={label ?? 'Name'}
      placeholder="Name"
      classNames={{ input: 'mono' }}
      error={refused !== undefined && 'Another has this name.'}
      value={refused ?? name}
      onChange={({ target }) => type(target.value)}
    />
  );
}
