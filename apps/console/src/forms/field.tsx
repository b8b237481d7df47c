import { isJsonObject, type Json } from '@penstock/json';
import type { ComponentType } from 'react';
import { FormContext, useForm } from './context';
import { ListField, TagsField } from './list-field';
import { MapField } from './map-field';
import { ObjectField, UnionField } from './object-field';
import {
  BooleanField,
  ChoiceField,
  DurationField,
  JsonField,
  NumberField,
  PathField,
  TextField,
  type InputProps,
} from './scalars';
import { resolve, tagOf, type FieldProps, type Location, type Schema } from './schema';
import { ValueField } from './value-field';

/** Draws whatever a schema describes. */
export function Field(props: InputProps) {
  const form = useForm();
  const { root, widgetFor } = form;
  if (props.schema.$id !== undefined && props.schema !== root) {
    return (
      <FormContext value={{ ...form, root: props.schema }}>
        <Field {...props} />
      </FormContext>
    );
  }
  const schema = resolve(props.schema, root);
  const { value, onChange, at, isRequired } = props;
  const Widget =
    widgetFor?.(schema) ?? (fits(value, schema) ? widgetOf(schema, root, at) : ValueField);
  // A member that must be there, and may be null, is null for as long as its field is empty.
  const emptiable = isRequired &&
    schema.isNullable && {
      isRequired: false,
      value: value ?? undefined,
      onChange: (next: Json | undefined) => onChange(next ?? null),
    };
  return <Widget {...props} {...emptiable} schema={schema} nested={Field} />;
}

/** Drawn as a list or an object, a short form such as one assignee would look empty, and be lost. */
function fits(value: Json | undefined, { type }: Schema): boolean {
  if (value === undefined || value === null) return true;
  return type === 'array' ? Array.isArray(value) : type !== 'object' || isJsonObject(value);
}

type Widget = ComponentType<FieldProps & { nested: typeof Field }>;

function widgetOf(schema: Schema, root: Schema, at: Location): Widget {
  const { type, format, items, properties } = schema;
  if (schema.enum) return ChoiceField;
  if (format === 'json') return JsonField;
  if (tagOf(schema) !== undefined) return UnionField;
  switch (type) {
    case 'string':
      return format === 'path' ? PathField : TextField;
    case 'number':
    case 'integer':
      return String(at.at(-1)).endsWith('Ms') ? DurationField : NumberField;
    case 'boolean':
      return BooleanField;
    case 'array': {
      const element = resolve(items ?? {}, root);
      return element.type === 'string' && element.enum ? TagsField : ListField;
    }
    case 'object': {
      const isOpen = !properties || typeof schema.additionalProperties === 'object';
      return isOpen && Object.keys(properties ?? {}).length === 0 ? MapField : ObjectField;
    }
    default:
      return ValueField;
  }
}
