import { Checkbox, Group, NativeSelect, Stack } from '@mantine/core';
import { isJsonObject, type Json, type JsonObject } from '@penstock/json';
import { useState } from 'react';
import { FieldGroup } from '../forms/context';
import { MemberName } from '../forms/map-field';
import { useMemberOrder } from '../forms/member-order';
import { AddButton, LinkButton, Removable } from '../forms/rows';
import { JsonField } from '../forms/scalars';
import { listOf, objectOf, textOf, withMember, type FieldProps } from '../forms/schema';

const KINDS = [
  { value: 'string', label: 'Text' },
  { value: 'number', label: 'Number' },
  { value: 'integer', label: 'Whole number' },
  { value: 'boolean', label: 'Yes/no' },
];

interface Member {
  name: string;
  schema: JsonObject;
  isRequired: boolean;
}

/** Whether the list of fields can show all that a schema says. */
function isPlain(value: Json | undefined): boolean {
  if (value === undefined) return true;
  const { type, properties, required, ...rest } = objectOf(value);
  const isScalar = (member: Json) =>
    Object.keys(objectOf(member)).length === 1 &&
    KINDS.some((kind) => kind.value === objectOf(member).type);
  return (
    type === 'object' &&
    Object.keys(rest).length === 0 &&
    isJsonObject(properties) &&
    Object.values(properties).every(isScalar) &&
    listOf(required).every((name) => Object.hasOwn(properties, textOf(name)))
  );
}

function membersOf(properties: [string, Json][], required: Json | undefined): Member[] {
  return properties.map(([name, schema]) => ({
    name,
    schema: objectOf(schema),
    isRequired: listOf(required).includes(name),
  }));
}

function schemaWith(members: Member[]): JsonObject | undefined {
  if (members.length === 0) return undefined;
  const properties = Object.fromEntries(members.map(({ name, schema }) => [name, schema]));
  const required = members.filter(({ isRequired }) => isRequired).map(({ name }) => name);
  return withMember(
    { type: 'object', properties },
    'required',
    required.length > 0 ? required : undefined,
  );
}

/** The JSON Schema of a person's or an agent's answer, as a list of fields. One that says more is shown as JSON. */
export function SchemaField(props: FieldProps) {
  const { value, onChange, at, label } = props;
  const [isJson, setIsJson] = useState(!isPlain(value));
  const [properties, rememberOrder] = useMemberOrder(objectOf(objectOf(value).properties));
  if (isJson || !isPlain(value)) return <JsonField {...props} />;

  const members = membersOf(properties, objectOf(value).required);
  const isTaken = (name: string) => members.some((each) => each.name === name);
  function keep(next: Member[]): void {
    rememberOrder(next.map(({ name }) => name));
    onChange(schemaWith(next));
  }
  function add(): void {
    let number = members.length + 1;
    while (isTaken(`field${number}`)) number++;
    keep([...members, { name: `field${number}`, schema: { type: 'string' }, isRequired: true }]);
  }
  return (
    <FieldGroup label={label} description="The fields of the answer." at={at}>
      <Stack gap={6}>
        {members.map((member, index) => {
          const set = (change: Partial<Member>) =>
            keep(members.with(index, { ...member, ...change }));
          return (
            <div
              key={`${index} of ${members.length}`}
              className="inset"
              role="group"
              aria-label={`Field ${index + 1}`}
            >
              <Removable
                what={`field ${index + 1}`}
                onRemove={() => keep(members.toSpliced(index, 1))}
              >
                <MemberName
                  name={member.name}
                  isTaken={isTaken}
                  onChange={(name) => set({ name })}
                />
                <Group gap="xs" mt={6}>
                  <NativeSelect
                    aria-label="Kind"
                    data={KINDS}
                    value={textOf(member.schema.type)}
                    onChange={({ target }) => set({ schema: { type: target.value } })}
                  />
                  <Checkbox
                    label="Required"
                    checked={member.isRequired}
                    onChange={({ target }) => set({ isRequired: target.checked })}
                  />
                </Group>
              </Removable>
            </div>
          );
        })}
        <Group justify="space-between">
          <AddButton onClick={add}>Add field</AddButton>
          <LinkButton onClick={() => setIsJson(true)}>Write it as JSON Schema</LinkButton>
        </Group>
      </Stack>
    </FieldGroup>
  );
}
