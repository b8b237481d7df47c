import { Menu, NativeSelect, Stack } from '@mantine/core';
import { isJsonObject, ownMember, type Json } from '@penstock/json';
import { useState } from 'react';
import { whole } from '../ui/words';
import { FieldGroup, useFaultyPart, useForm } from './context';
import { MapField } from './map-field';
import { AddButton, LinkButton, type NestingProps } from './rows';
import { shown, useInput } from './scalars';
import { blankOf, labelOf, objectOf, resolve, tagOf, withMember, type Schema } from './schema';

const UNKNOWN_MEMBER: Schema = { format: 'json', description: 'Empty this to remove it.' };

export function ObjectField({
  schema,
  value,
  onChange,
  at,
  label,
  isRequired,
  isBare,
  nested: Nested,
}: NestingProps) {
  const { root, hidesOptional } = useForm();
  const hasFault = useFaultyPart(at);
  const [opened, setOpened] = useState<string[]>([]);
  const [isAskedFor, askFor] = useState(false);
  const [showsOthers, setShowsOthers] = useState(false);
  // It may contain itself, and would then be drawn without end.
  if (schema.name !== undefined && !isJsonObject(value) && !isAskedFor) {
    return (
      <FieldGroup label="" at={at}>
        <AddButton onClick={() => askFor(true)}>Add {label.toLowerCase()}</AddButton>
      </FieldGroup>
    );
  }

  const object = objectOf(value);
  const { properties = {}, additionalProperties } = schema;
  const others = Object.keys(object).filter((name) => !Object.hasOwn(properties, name));
  const unknownMembers = (additionalProperties === false ? others : []).map(
    (name) => [name, { ...UNKNOWN_MEMBER, title: name }] as const,
  );
  if (!showsOthers && others.some(hasFault)) setShowsOthers(true);
  const members = [...Object.entries(properties), ...unknownMembers].filter(
    ([, member]) => member.const === undefined,
  );
  const requires = (name: string) => schema.required?.includes(name) ?? false;
  const isShown = (name: string) =>
    !hidesOptional ||
    members.length <= 4 ||
    requires(name) ||
    Object.hasOwn(object, name) ||
    opened.includes(name);
  const hidden = members.filter(([name]) => !isShown(name));

  const set = (name: string, member: Json | undefined) => {
    // A field that has been emptied stays where it is.
    if (!opened.includes(name)) setOpened([...opened, name]);
    const next = withMember(object, name, member);
    onChange(isRequired || Object.keys(next).length > 0 ? next : undefined);
  };
  const fields = (
    <Stack gap="sm" className={label && !isBare ? 'inset' : undefined}>
      {members
        .filter(([name]) => isShown(name))
        .map(([name, member]) => (
          <Nested
            key={name}
            schema={member}
            label={labelOf(name, resolve(member, root))}
            at={[...at, name]}
            isRequired={requires(name)}
            value={ownMember(object, name)}
            onChange={(next) => set(name, next)}
          />
        ))}
      {typeof additionalProperties === 'object' &&
        (showsOthers ? (
          <MapField
            {...{ value, onChange, at, label, isRequired }}
            schema={{ properties, additionalProperties }}
            isBare
            nested={Nested}
          />
        ) : (
          <LinkButton onClick={() => setShowsOthers(true)}>
            Other fields{others.length > 0 && ` (${whole(others.length)})`}
          </LinkButton>
        ))}
      {label && !isRequired && !isBare && isJsonObject(value) && (
        <LinkButton
          onClick={() => {
            askFor(false);
            onChange(undefined);
          }}
        >
          Clear {label.toLowerCase()}
        </LinkButton>
      )}
      {hidden.length > 0 && (
        <Menu position="bottom-start">
          <Menu.Target>
            <AddButton>Add option</AddButton>
          </Menu.Target>
          <Menu.Dropdown>
            {hidden.map(([name, member]) => (
              <Menu.Item key={name} onClick={() => setOpened([...opened, name])}>
                {labelOf(name, member)}
              </Menu.Item>
            ))}
          </Menu.Dropdown>
        </Menu>
      )}
    </Stack>
  );
  return (
    <FieldGroup label={isBare ? '' : label} description={label && schema.description} at={at}>
      {fields}
    </FieldGroup>
  );
}

/** One of several objects, told apart by a member that is constant in each. */
export function UnionField(props: NestingProps) {
  const { schema, value, onChange, label, isRequired } = props;
  const { root } = useForm();
  const options = schema.oneOf ?? [];
  const tag = tagOf(schema) ?? '';
  const names = options.map(({ properties }) => shown(properties?.[tag]?.const ?? ''));
  const chosen = names.indexOf(shown(ownMember(objectOf(value), tag) ?? ''));
  const option = options[chosen];
  return (
    <Stack gap="xs">
      <NativeSelect
        {...useInput(props)}
        {...(option && { error: undefined })}
        data={[...(isRequired && option ? [] : [{ value: '', label: 'None' }]), ...names]}
        value={names[chosen] ?? ''}
        aria-label={label}
        onChange={({ target }) => {
          const next = options[names.indexOf(target.value)];
          onChange(next && blankOf(next, root));
        }}
      />
      {option && <ObjectField {...props} key={chosen} schema={option} isBare isRequired />}
    </Stack>
  );
}
