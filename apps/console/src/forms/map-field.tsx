import { Stack, TextInput } from '@mantine/core';
import type { Json, JsonObject } from '@penstock/json';
import { useState } from 'react';
import { FieldGroup, useForm, useUnreadable } from './context';
import { useFirstParts } from './first-parts';
import { useMemberOrder } from './member-order';
import { AddButton, Removable, type NestingProps } from './rows';
import { blankOf, objectOf, orEmpty } from './schema';

/** An object whose members the person names. Those in the schema's `properties` are left to other fields. */
export function MapField({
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
  const { properties = {}, additionalProperties } = schema;
  const [described, object] = splitMembers(objectOf(value), properties);
  const [entries, rememberOrder] = useMemberOrder(object);
  const { isDrawn, countAdded, more } = useFirstParts(at, entries.length);
  const member =
    typeof additionalProperties === 'object' ? additionalProperties : { title: 'Field' };
  const isTaken = (name: string) => Object.hasOwn(object, name) || Object.hasOwn(properties, name);
  function keep(next: [string, Json][]): void {
    rememberOrder(next.map(([name]) => name));
    const whole = { ...described, ...Object.fromEntries(next) };
    onChange(Object.keys(whole).length > 0 || isRequired ? whole : undefined);
  }
  function add(): void {
    countAdded();
    keep([...entries, ['', orEmpty(blankOf(member, root))]]);
  }
  return (
    <FieldGroup label={isBare ? '' : label} description={schema.description} at={at}>
      <Stack gap={6}>
        {entries.map(
          ([name, item], index) =>
            isDrawn(index, name) && (
              <Stack key={`${index} of ${entries.length}`} gap={6} className="inset">
                <Removable
                  what={name || 'entry'}
                  onRemove={() => keep(entries.toSpliced(index, 1))}
                >
                  <MemberName
                    name={name}
                    isTaken={isTaken}
                    onChange={(next) => keep(entries.with(index, [next, item]))}
                  />
                </Removable>
                <Nested
                  schema={member}
                  label={`Value of ${name}`}
                  placeholder="Value"
                  at={[...at, name]}
                  isBare
                  isRequired
                  value={item}
                  onChange={(next) => keep(entries.with(index, [name, orEmpty(next)]))}
                />
              </Stack>
            ),
        )}
        {more}
        {!Object.hasOwn(object, '') && (
          <AddButton onClick={add}>Add {(member.title ?? `to ${label}`).toLowerCase()}</AddButton>
        )}
      </Stack>
    </FieldGroup>
  );
}

/** The members of an object that a schema describes, and the others. */
function splitMembers(object: JsonObject, properties: object): [JsonObject, JsonObject] {
  const where = (isDescribed: boolean) =>
    Object.fromEntries(
      Object.entries(object).filter(([name]) => Object.hasOwn(properties, name) === isDescribed),
    );
  return [where(true), where(false)];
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
