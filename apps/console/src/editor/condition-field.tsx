import { ActionIcon, Group, Menu, NativeSelect, Stack, Text } from '@mantine/core';
import type { Json, JsonObject } from '@penstock/json';
import { Check, Ellipsis } from 'lucide-react';
import { useState } from 'react';
import { asRequired, FieldGroup, FormContext, useFault, useForm } from '../forms/context';
import { Field } from '../forms/field';
import { valueAt } from '../forms/paths';
import { AddButton, LinkButton, Removable } from '../forms/rows';
import { PathField } from '../forms/scalars';
import {
  listOf,
  objectOf,
  textOf,
  withMember,
  type FieldProps,
  type Location,
} from '../forms/schema';
import { isFlag, OPERATOR_WORDS, operatorOf } from '../graph/condition-words';

const BLANK = { op: 'eq' };
const OPERATORS = [...OPERATOR_WORDS].map(([value, label]) => ({ value, label }));
const JOINS = [
  { value: 'all', label: 'All of these hold' },
  { value: 'any', label: 'Any of these holds' },
];

interface Props {
  condition: JsonObject;
  onChange: (condition: Json) => void;
  at: Location;
  isInGroup?: boolean;
}

/** A predicate, built by picking. */
export function ConditionField({ value, onChange, at, label, isRequired }: FieldProps) {
  const { sample, isReadOnly } = useForm();
  const hint =
    sample === undefined && !isReadOnly
      ? 'To have fields suggested, give a sample input under Test.'
      : undefined;
  const condition = <Condition condition={objectOf(value ?? BLANK)} onChange={onChange} at={at} />;
  return (
    <FieldGroup label={label} description={hint} at={at}>
      {isRequired ? (
        condition
      ) : (
        <Removable what="the condition" onRemove={() => onChange(undefined)}>
          {condition}
        </Removable>
      )}
    </FieldGroup>
  );
}

function Condition(props: Props) {
  const { condition, onChange, at, isInGroup } = props;
  if (condition.all !== undefined || condition.any !== undefined) return <Joined {...props} />;
  if (condition.not !== undefined) {
    return (
      <Stack gap={4} className="inset">
        <Text size="sm" fw={560}>
          It is not so that
        </Text>
        <Removable what="negation" onRemove={() => onChange(condition.not ?? BLANK)}>
          <Condition
            condition={objectOf(condition.not)}
            at={[...at, 'not']}
            onChange={(not) => onChange({ ...condition, not })}
          />
        </Removable>
      </Stack>
    );
  }
  return (
    <Stack gap={4}>
      {condition.formula === undefined ? <Comparison {...props} /> : <Formula {...props} />}
      {!isInGroup && (
        <Group gap={0}>
          <AddButton onClick={() => onChange({ all: [condition, BLANK] })}>And</AddButton>
          <AddButton onClick={() => onChange({ any: [condition, BLANK] })}>Or</AddButton>
        </Group>
      )}
    </Stack>
  );
}

function Formula({ condition, onChange, at }: Props) {
  return (
    <Stack gap={2}>
      <Field
        schema={{ type: 'string', format: 'formula' }}
        label="Formula"
        placeholder="Such as order.total * 1.1 <= credit.limit"
        at={[...at, 'formula']}
        isBare
        isRequired
        value={condition.formula}
        onChange={(formula) => onChange({ formula: formula ?? '' })}
      />
      <LinkButton onClick={() => onChange(BLANK)}>Pick a field instead</LinkButton>
    </Stack>
  );
}

function Joined({ condition, onChange, at }: Props) {
  const join = condition.all === undefined ? 'any' : 'all';
  const parts = listOf(condition[join]);
  // This is in each part's key, so that a removed part's half-typed text does not pass to the next.
  const [removals, setRemovals] = useState(0);
  const set = (next: Json[]) => onChange({ ...condition, [join]: next });
  const remove = (index: number) => {
    const rest = parts.toSpliced(index, 1);
    setRemovals(removals + 1);
    if (rest.length > 1) set(rest);
    else onChange(rest[0] ?? BLANK);
  };
  return (
    <Stack gap={8}>
      <NativeSelect
        aria-label="How the conditions are joined"
        w="fit-content"
        size="xs"
        data={JOINS}
        value={join}
        onChange={({ target }) => onChange({ [target.value]: parts })}
      />
      {parts.map((part, index) => (
        <div
          key={`${removals} ${index}`}
          className="inset"
          role="group"
          aria-label={`Condition ${index + 1}`}
        >
          <Removable what={`condition ${index + 1}`} onRemove={() => remove(index)}>
            <Condition
              condition={objectOf(part)}
              at={[...at, join, index]}
              isInGroup
              onChange={(next) => set(parts.with(index, next))}
            />
          </Removable>
        </div>
      ))}
      <Group gap={0}>
        <AddButton onClick={() => set([...parts, BLANK])}>Add condition</AddButton>
        <AddButton onClick={() => set([...parts, { [join === 'all' ? 'any' : 'all']: [BLANK] }])}>
          Add group
        </AddButton>
      </Group>
    </Stack>
  );
}

const takesList = (op: string) => op === 'in' || op === 'nin';
const takesCondition = (op: string) => op === 'some' || op === 'every';

/** Keeps as much of a comparison as its new operator can take. */
function withOperator(comparison: JsonObject, chosen: string): JsonObject {
  const { value, valueFrom, where, ignoreCase: _, ...rest } = comparison;
  const op = chosen.replace('!', '');
  if (isFlag(op)) return { ...rest, op, ...(op !== chosen && { value: false }) };
  if (takesCondition(op)) return { ...rest, op, where: where ?? BLANK };
  const kept = withMember({ ...comparison, op }, 'where', undefined);
  const given = isFlag(textOf(comparison.op)) ? undefined : value;
  if (valueFrom !== undefined) return kept;
  if (takesList(op)) return { ...kept, value: [given ?? ''].flat() };
  return withMember(kept, 'value', takesList(textOf(comparison.op)) ? listOf(given)[0] : given);
}

function Comparison(props: Props) {
  const { condition, onChange, at } = props;
  const form = useForm();
  const op = operatorOf(condition);
  const seen = valueAt(form.sample, textOf(condition.field));
  const member = (name: string, label: string) => ({
    schema: {},
    label,
    at: [...at, name],
    isBare: true,
    isRequired: true,
    value: condition[name],
    onChange: (next: Json | undefined) =>
      onChange(withMember(condition, name, name === 'valueFrom' ? (next ?? '') : next)),
  });

  const faults =
    condition.value === undefined ? asRequired(form.faults, [...at, 'value']) : form.faults;

  function otherSide() {
    if (isFlag(op)) return null;
    if (takesCondition(op)) {
      return (
        <FormContext value={{ ...form, sample: listOf(seen)[0] }}>
          <div className="inset">
            <Condition
              condition={objectOf(condition.where)}
              at={[...at, 'where']}
              onChange={(where) => onChange({ ...condition, where })}
            />
          </div>
        </FormContext>
      );
    }
    if (condition.valueFrom !== undefined) {
      return <PathField {...member('valueFrom', 'Other field')} placeholder="Other field" />;
    }
    if (takesList(op)) {
      const items = typeof seen === 'string' ? { type: 'string' } : {};
      return <Field {...member('value', 'Values')} schema={{ type: 'array', items }} />;
    }
    if (op === 'regex') {
      return (
        <Field {...member('value', 'Pattern')} schema={{ type: 'string' }} placeholder="Pattern" />
      );
    }
    return (
      <Field
        {...member('value', 'Value')}
        placeholder="Value"
        like={/^[gl]t/.test(op) ? 0 : seen}
      />
    );
  }

  return (
    <Stack gap={6}>
      <PathField {...member('field', 'Field')} placeholder="Field, such as order.total" />
      <Group gap={4} wrap="nowrap" align="flex-start">
        <NativeSelect
          aria-label="Comparison"
          flex={1}
          error={useFault([...at, 'op'])}
          data={OPERATOR_WORDS.has(op) ? OPERATORS : [op, ...OPERATORS]}
          value={op}
          onChange={({ target }) => onChange(withOperator(condition, target.value))}
        />
        <Options {...props} hasValue={!isFlag(op) && !takesCondition(op)} />
      </Group>
      <FormContext value={{ ...form, faults }}>{otherSide()}</FormContext>
    </Stack>
  );
}

function Options({ condition, onChange, hasValue }: Props & { hasValue: boolean }) {
  const { value: _, valueFrom, ...rest } = condition;
  const tick = (isOn: boolean) => isOn && <Check size={14} aria-label="On" />;
  const ignoresCase = condition.ignoreCase === true;
  return (
    <Menu position="bottom-end">
      <Menu.Target>
        <ActionIcon variant="subtle" color="gray" size={36} aria-label="More ways to compare">
          <Ellipsis size={16} />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown>
        {hasValue && (
          <>
            <Menu.Item
              rightSection={tick(valueFrom !== undefined)}
              onClick={() => onChange(valueFrom === undefined ? { ...rest, valueFrom: '' } : rest)}
            >
              Compare with another field
            </Menu.Item>
            <Menu.Item
              rightSection={tick(ignoresCase)}
              onClick={() =>
                onChange(withMember(condition, 'ignoreCase', ignoresCase ? undefined : true))
              }
            >
              Ignore upper and lower case
            </Menu.Item>
          </>
        )}
        <Menu.Item onClick={() => onChange({ not: condition })}>Negate</Menu.Item>
        <Menu.Item onClick={() => onChange({ formula: '' })}>Write a formula instead</Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
