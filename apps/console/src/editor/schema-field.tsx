import { Checkbox, Group, NativeSelect, Stack } from '@mantine/core';
import type { JsonObject } from '@penstock/json';
import { useState, type ReactNode } from 'react';
import { FieldGroup, FormContext, useForm } from '../forms/context';
import { Field } from '../forms/field';
import { MemberName } from '../forms/map-field';
import { useMemberOrder } from '../forms/member-order';
import { AddButton, LinkButton, Removable } from '../forms/rows';
import { JsonField } from '../forms/scalars';
import { listOf, objectOf, withMember, type FieldProps, type Location } from '../forms/schema';
import { COMMON_OPTIONS, fitsTheForm, isKind, kindOf, KINDS } from './answer-schema';

const KIND_CHOICES = Object.entries(KINDS).map(([value, { label }]) => ({ value, label }));

interface Props {
  schema: JsonObject;
  onChange: (schema: JsonObject) => void;
  at: Location;
}

/** The JSON Schema of a person's or an agent's answer, as a list of fields. One that says more is shown as JSON. */
export function SchemaField(props: FieldProps) {
  const { value, onChange, at, label } = props;
  const form = useForm();
  const schema = objectOf(value ?? KINDS.object.blank);
  const fits = kindOf(schema) === 'object' && fitsTheForm(schema);
  const [isJson, setIsJson] = useState(!fits);
  if (isJson || !fits) return <JsonField {...props} />;

  return (
    <FieldGroup label={label} description="The fields of the answer." at={at}>
      <FormContext value={{ ...form, hidesOptional: false }}>
        <Members
          schema={schema}
          at={at}
          onChange={(next) =>
            onChange(Object.keys(objectOf(next.properties)).length > 0 ? next : undefined)
          }
        />
      </FormContext>
      <LinkButton onClick={() => setIsJson(true)}>Write it as JSON Schema</LinkButton>
    </FieldGroup>
  );
}

function Members({ schema, onChange, at }: Props) {
  const [properties, rememberOrder] = useMemberOrder(objectOf(schema.properties));
  const members = properties.map(([name, own]) => ({
    name,
    own: objectOf(own),
    isRequired: listOf(schema.required).includes(name),
  }));
  const isTaken = (name: string) => members.some((each) => each.name === name);
  function keep(next: typeof members): void {
    rememberOrder(next.map(({ name }) => name));
    const required = next.filter(({ isRequired }) => isRequired).map(({ name }) => name);
    onChange(
      withMember(
        { ...schema, properties: Object.fromEntries(next.map(({ name, own }) => [name, own])) },
        'required',
        required.length > 0 ? required : undefined,
      ),
    );
  }
  function add(): void {
    let number = members.length + 1;
    while (isTaken(`field${number}`)) number++;
    keep([...members, { name: `field${number}`, own: KINDS.string.blank, isRequired: true }]);
  }
  return (
    <Stack gap={6}>
      {members.map((member, index) => {
        const set = (change: Partial<typeof member>) =>
          keep(members.with(index, { ...member, ...change }));
        return (
          <Stack
            key={`${index} of ${members.length}`}
            gap={6}
            className="inset"
            role="group"
            aria-label={`Field ${index + 1}`}
          >
            <Removable
              what={`field ${index + 1}`}
              onRemove={() => keep(members.toSpliced(index, 1))}
            >
              <MemberName name={member.name} isTaken={isTaken} onChange={(name) => set({ name })} />
            </Removable>
            <Shape
              label="Kind"
              schema={member.own}
              at={[...at, 'properties', member.name]}
              onChange={(own) => set({ own })}
            >
              <Checkbox
                label="Required"
                checked={member.isRequired}
                onChange={({ target }) => set({ isRequired: target.checked })}
              />
            </Shape>
          </Stack>
        );
      })}
      <AddButton onClick={add}>Add field</AddButton>
    </Stack>
  );
}

/** The kind of one field or of a list's items, and all that depends on it. The `children` stand beside the kind. */
function Shape({
  schema,
  onChange,
  at,
  label,
  children,
}: Props & { label: string; children?: ReactNode }) {
  const kind = kindOf(schema) ?? 'string';
  const options = { ...COMMON_OPTIONS, ...KINDS[kind].options };
  const [isAskedFor, setAskedFor] = useState(() =>
    Object.keys(options).some((name) => name in schema),
  );
  const choose = (next: string) => {
    const kept = Object.entries(schema).filter(([keyword]) => keyword in COMMON_OPTIONS);
    if (isKind(next)) onChange({ ...KINDS[next].blank, ...Object.fromEntries(kept) });
  };
  return (
    <>
      <Group gap="xs">
        <NativeSelect
          aria-label={label}
          data={KIND_CHOICES}
          value={kind}
          onChange={({ target }) => choose(target.value)}
        />
        {children}
      </Group>
      {kind === 'choice' && (
        <Field
          schema={{ type: 'array', items: { type: 'string' } }}
          label="Choices"
          at={[...at, 'enum']}
          isRequired
          value={schema.enum}
          onChange={(choices) => onChange({ ...schema, enum: listOf(choices) })}
        />
      )}
      {kind === 'array' && (
        <FieldGroup label="Each item" at={[...at, 'items']}>
          <Stack gap={6} className="inset">
            <Shape
              label="Kind of each item"
              schema={objectOf(schema.items)}
              at={[...at, 'items']}
              onChange={(items) => onChange({ ...schema, items })}
            />
          </Stack>
        </FieldGroup>
      )}
      {kind === 'object' && <Members schema={schema} at={at} onChange={onChange} />}
      {isAskedFor ? (
        <Field
          key={kind}
          schema={{ type: 'object', properties: options }}
          label=""
          at={at}
          isRequired
          value={schema}
          onChange={(next) => onChange(objectOf(next))}
        />
      ) : (
        <LinkButton onClick={() => setAskedFor(true)}>Label, help and limits</LinkButton>
      )}
    </>
  );
}
