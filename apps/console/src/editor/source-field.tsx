import { NativeSelect, Stack } from '@mantine/core';
import { isJsonObject, type Json } from '@penstock/json';
import { useState } from 'react';
import { asRequired, FieldGroup, FormContext, useFault, useForm } from '../forms/context';
import { Field } from '../forms/field';
import { withElement } from '../forms/paths';
import { AddButton, Removable } from '../forms/rows';
import { NumberField, PathField } from '../forms/scalars';
import { blankOf, listOf, objectOf, textOf, withMember, type FieldProps } from '../forms/schema';
import { spelledOut } from '../ui/words';

const SOURCES = [
  { value: 'value', label: 'A fixed value', field: 'Value' },
  { value: 'from', label: 'A copy of a field', field: 'Field to copy' },
  { value: 'template', label: 'Text with {{fields}}', field: 'Text' },
  { value: 'formula', label: 'A formula', field: 'Formula' },
  { value: 'compute', label: 'A calculation', field: 'Calculation' },
  { value: 'map', label: 'A reshaped list', field: 'List' },
];

const IF_MISSING = [
  { value: 'remove', label: 'If it is missing, remove the target' },
  { value: 'keep', label: 'If it is missing, keep the target' },
  { value: 'fail', label: 'If it is missing, fail the step' },
];

/** A source that sets no target, such as a table's input, has nothing to remove or to keep. */
const IF_MISSING_WITHOUT_TARGET = [
  { value: 'remove', label: 'If it is missing, go on without it' },
  { value: 'fail', label: 'If it is missing, fail the step' },
];

/** The members that stand beside a source, with their labels. */
const BESIDE = { target: 'Field to set', name: 'Name', type: 'Type' };

/** Exactly one source, perhaps with the target that it sets or the column that it fills. */
export function SourceField({ schema, value, onChange, at }: FieldProps) {
  const form = useForm();
  const ifMissingFault = useFault([...at, 'ifMissing']);
  const object = objectOf(value);
  const properties = schema.properties ?? {};
  // An emptied field has no member, and must still be shown.
  const [picked, pick] = useState('value');
  const source =
    SOURCES.find((each) => Object.hasOwn(object, each.value)) ??
    SOURCES.find((each) => each.value === picked);
  const name = source?.value ?? 'value';
  const member = (each: string, label: string) => ({
    schema: properties[each] ?? {},
    label,
    at: [...at, each],
    isRequired: true,
    value: object[each],
    onChange(next: Json | undefined) {
      pick(name);
      onChange(withMember(object, each, next));
    },
  });
  const choose = (next: string) => {
    pick(next);
    const blank =
      next === 'compute'
        ? { op: 'add', args: [{ from: '' }, 0] }
        : blankOf(properties[next] ?? {}, form.root);
    const kept = Object.fromEntries(Object.entries(object).filter(([each]) => each in BESIDE));
    onChange(withMember(kept, next, blank));
  };
  const faults = Object.hasOwn(object, name)
    ? form.faults
    : asRequired(form.faults, [...at, name], at);
  return (
    <FormContext value={{ ...form, faults }}>
      <FieldGroup label="" at={at}>
        <Stack gap={6}>
          {Object.entries(BESIDE).map(
            ([each, label]) =>
              properties[each] && (
                <Field key={each} {...member(each, label)} isBare placeholder={label} />
              ),
          )}
          <NativeSelect
            aria-label="Source"
            data={SOURCES.map(({ field: _, ...each }) => each)}
            value={name}
            onChange={({ target }) => choose(target.value)}
          />
          <FormContext value={{ ...form, faults, sample: withElement(form.sample, object.map) }}>
            <Field
              key={name}
              {...member(name, source?.field ?? '')}
              isBare
              placeholder={source?.field}
            />
          </FormContext>
          {((name === 'from' && properties.ifMissing) || object.ifMissing !== undefined) && (
            <NativeSelect
              aria-label="If it is missing"
              error={ifMissingFault}
              data={properties.target ? IF_MISSING : IF_MISSING_WITHOUT_TARGET}
              value={textOf(object.ifMissing) || 'remove'}
              onChange={({ target }) =>
                onChange(
                  withMember(
                    object,
                    'ifMissing',
                    target.value === 'remove' ? undefined : target.value,
                  ),
                )
              }
            />
          )}
        </Stack>
      </FieldGroup>
    </FormContext>
  );
}

/** A number, a field, or an operation on more of those. `isWhole` is the calculation itself. */
export function OperandField({
  value,
  onChange,
  at,
  label,
  isWhole = true,
}: FieldProps & { isWhole?: boolean }) {
  const operations = useForm().root.$defs?.computation?.properties?.op?.enum?.map(textOf) ?? [];
  const operand = objectOf(value);
  const own = { schema: {}, label, isBare: true, isRequired: true };
  if (Array.isArray(value) || (isJsonObject(value) && Object.hasOwn(value, 'value'))) {
    return <Field {...own} at={at} value={value} onChange={onChange} />;
  }

  const kind = isJsonObject(value) ? textOf(operand.op) || 'from' : 'number';
  const kinds = [
    ...(isWhole ? [] : [{ value: 'number', label: 'A number' }]),
    { value: 'from', label: 'A field' },
    ...operations.map((op) => ({ value: op, label: spelledOut(op) })),
  ];
  const args = listOf(operand.args);
  const choose = (next: string) => {
    if (next === 'number') onChange(0);
    else {
      onChange(
        next === 'from' ? { from: '' } : { op: next, args: args.length > 0 ? args : [value ?? 0] },
      );
    }
  };
  const setArgs = (next: Json[]) => onChange({ ...operand, args: next });

  return (
    <Stack gap={6}>
      <NativeSelect
        aria-label={`Kind of ${label.toLowerCase()}`}
        data={kinds}
        value={kind}
        onChange={({ target }) => choose(target.value)}
      />
      {kind === 'number' && (
        <NumberField {...own} at={at} value={value} onChange={(next) => onChange(next ?? '')} />
      )}
      {kind === 'from' && (
        <PathField
          {...own}
          at={[...at, 'from']}
          placeholder="Field"
          value={operand.from}
          onChange={(next) => onChange({ from: next ?? '' })}
        />
      )}
      {operand.op !== undefined && (
        <FieldGroup label="" at={[...at, 'args']}>
          <Stack gap={6}>
            {args.map((arg, index) => (
              <div key={`${index} of ${args.length}`} className="inset">
                <Removable
                  what={`operand ${index + 1}`}
                  onRemove={() => setArgs(args.toSpliced(index, 1))}
                >
                  <OperandField
                    schema={{}}
                    label={`Operand ${index + 1}`}
                    isWhole={false}
                    at={[...at, 'args', index]}
                    value={arg}
                    onChange={(next) => setArgs(args.with(index, next ?? ''))}
                  />
                </Removable>
              </div>
            ))}
            <AddButton onClick={() => setArgs([...args, 0])}>Add operand</AddButton>
          </Stack>
        </FieldGroup>
      )}
    </Stack>
  );
}

const QUANTITIES = [
  { value: 'number', label: 'A fixed number' },
  { value: 'source', label: 'Worked out for each run' },
];

/** A number, or a source that gives one. */
export function QuantityField(props: FieldProps) {
  const { schema, value, onChange, label } = props;
  const isSource = isJsonObject(value);
  // A step cannot go on without its quantity, so there is nothing to choose for one that is missing.
  const { ifMissing: _, ...properties } =
    schema.anyOf?.find((each) => each.properties)?.properties ?? {};
  return (
    <Stack gap={6}>
      {isSource ? (
        <fieldset className="field-group">
          <legend>{label}</legend>
          <SourceField {...props} schema={{ properties }} />
        </fieldset>
      ) : (
        <NumberField {...props} />
      )}
      <NativeSelect
        aria-label={`Kind of ${label.toLowerCase()}`}
        size="xs"
        w="fit-content"
        data={QUANTITIES}
        value={isSource ? 'source' : 'number'}
        onChange={({ target }) => onChange(target.value === 'source' ? { from: '' } : undefined)}
      />
    </Stack>
  );
}
