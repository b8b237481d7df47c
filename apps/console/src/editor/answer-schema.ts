import { isJsonObject, type Json, type JsonObject } from '@penstock/json';
import { listOf, objectOf, textOf, type Schema } from '../forms/schema';

interface Kind {
  label: string;
  /** The schema of a field that has just been given this kind. */
  blank: JsonObject;
  /** The keywords that a person can set, besides those of every kind. */
  options: Record<string, Schema>;
}

export const COMMON_OPTIONS: Record<string, Schema> = {
  title: { type: 'string', title: 'Label' },
  description: { type: 'string', title: 'Help' },
};

const RANGE = {
  minimum: { type: 'number', title: 'At least' },
  maximum: { type: 'number', title: 'At most' },
  default: { type: 'number' },
};

export const KINDS = {
  string: {
    label: 'Text',
    blank: { type: 'string' },
    options: {
      minLength: { type: 'integer', title: 'Fewest characters' },
      maxLength: { type: 'integer', title: 'Most characters' },
      format: { enum: ['date', 'date-time', 'time', 'email', 'uri'] },
      pattern: { type: 'string' },
      default: { type: 'string' },
    },
  },
  number: { label: 'Number', blank: { type: 'number' }, options: RANGE },
  integer: { label: 'Whole number', blank: { type: 'integer' }, options: RANGE },
  boolean: {
    label: 'Yes/no',
    blank: { type: 'boolean' },
    options: { default: { type: 'boolean', title: 'Yes by default' } },
  },
  choice: {
    label: 'One of some choices',
    blank: { type: 'string', enum: [''] },
    options: { default: { type: 'string' } },
  },
  array: {
    label: 'List',
    blank: { type: 'array', items: { type: 'string' } },
    options: {
      minItems: { type: 'integer', title: 'Fewest items' },
      maxItems: { type: 'integer', title: 'Most items' },
    },
  },
  object: { label: 'Fields', blank: { type: 'object', properties: {} }, options: {} },
} satisfies Record<string, Kind>;

export const isKind = (name: string): name is keyof typeof KINDS => Object.hasOwn(KINDS, name);

export function kindOf(schema: JsonObject): keyof typeof KINDS | undefined {
  const type = textOf(schema.type);
  if (schema.enum !== undefined) return type === 'string' ? 'choice' : undefined;
  return isKind(type) ? type : undefined;
}

/** Whether the form for an answer's schema can show all that this one says. */
export function fitsTheForm(value: Json | undefined): boolean {
  const schema = objectOf(value);
  const kind = kindOf(schema);
  if (kind === undefined) return false;
  const { blank, options } = KINDS[kind];
  const { properties, required, items, additionalProperties = false } = schema;
  const keywords = [
    ...Object.keys({ ...blank, ...options, ...COMMON_OPTIONS }),
    ...(kind === 'object' ? ['required', 'additionalProperties', '$schema'] : []),
  ];
  if (!Object.keys(schema).every((keyword) => keywords.includes(keyword))) return false;
  if (kind === 'array') return fitsTheForm(items);
  if (kind === 'choice') {
    return Array.isArray(schema.enum) && schema.enum.every((each) => typeof each === 'string');
  }
  return (
    kind !== 'object' ||
    (additionalProperties === false &&
      isJsonObject(properties) &&
      Object.values(properties).every(fitsTheForm) &&
      listOf(required).every((name) => Object.hasOwn(properties, textOf(name))))
  );
}
