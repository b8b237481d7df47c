import { isJsonObject, ownMember, type Json, type JsonObject } from '@penstock/json';
import { spelledOut } from '../ui/words';

/** The part of JSON Schema that a form is drawn from. The rest is the checks' business. */
export interface Schema {
  /** The `$ref`s within a schema that has an id start from that schema. */
  $id?: string;
  $ref?: string;
  $defs?: Record<string, Schema>;
  type?: string | string[];
  title?: string;
  description?: string;
  format?: string;
  default?: Json;
  examples?: string[];
  const?: Json;
  enum?: readonly Json[];
  maxLength?: number;
  minItems?: number;
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  anyOf?: Schema[];
  oneOf?: Schema[];
  /** The console's own forms set this on a checkbox that cannot be changed for now. */
  isDisabled?: boolean;
  /** Set by `resolve`: where a `$ref` led. The root is "#". */
  name?: string;
  /** Set by `resolve`. */
  isNullable?: boolean;
}

/** An object whose members are named by the person who fills it in. */
export const ANY_FIELDS: Schema = { type: 'object', additionalProperties: { title: 'Field' } };

export type Location = readonly (string | number)[];

export interface FieldProps {
  schema: Schema;
  value: Json | undefined;
  /** `undefined` removes the member. */
  onChange: (value: Json | undefined) => void;
  at: Location;
  label: string;
  isRequired?: boolean;
}

/** What a schema says once its reference is followed, and its `null` is set aside. */
export function resolve(schema: Schema, root: Schema): Schema {
  const { $ref, anyOf = [], ...own } = schema;
  const [only, ...others] = anyOf.filter(({ type }) => type !== 'null');
  if (only && others.length === 0) {
    return { ...resolve(only, root), ...own, isNullable: anyOf.length > 1 };
  }
  if ($ref === undefined) {
    const types = [schema.type ?? []].flat();
    const type = types.filter((each) => each !== 'null').join();
    return { isNullable: types.includes('null'), ...schema, type };
  }
  const name = $ref.replace('#/$defs/', '');
  const { [name]: target = name === '#' ? root : {}, ...rest } = root.$defs ?? {};
  // Leaving it out of the root ends a circle of references.
  return { name, ...resolve(target, { $defs: rest }), ...own };
}

/** The member that is constant in each of a union's objects, and so tells them apart. */
export function tagOf({ oneOf = [] }: Schema): string | undefined {
  return Object.keys(oneOf[0]?.properties ?? {}).find((name) =>
    oneOf.every(({ properties }) => properties?.[name]?.const !== undefined),
  );
}

export function labelOf(name: string, { title }: Schema): string {
  return title ?? spelledOut(name.replace(/Ms$/, '')).replace(/\burl\b/i, 'URL');
}

/** What a new value starts as. Text, numbers and choices start empty, and so are missing until they are given. */
export function blankOf(schema: Schema, root: Schema): Json | undefined {
  const resolved = resolve(schema, root);
  const { type, properties = {}, required = [], items = {}, minItems = 0, oneOf } = resolved;
  if (resolved.name === 'predicate') return { op: 'eq' };
  if (resolved.const !== undefined) return resolved.const;
  if (resolved.isNullable) return resolved.default ?? null;
  if (oneOf?.[0]) return blankOf(oneOf[0], root);
  if (type === 'boolean') return resolved.default ?? false;
  if (type === 'array') {
    return Array.from({ length: minItems }, () => orEmpty(blankOf(items, root)));
  }
  if (type !== 'object') return resolved.default;
  // A schema that requires itself has no blank, and must not hang the page.
  const inner = { $defs: { ...root.$defs, [resolved.name ?? '']: {} } };
  return required.reduce<JsonObject>(
    (blank, name) => withMember(blank, name, blankOf(ownMember(properties, name) ?? {}, inner)),
    {},
  );
}

/** An element of a list, or a member that a person has named, stays as an empty text while its field is empty. */
export const orEmpty = (value: Json | undefined): Json => (value === undefined ? '' : value);

export const objectOf = (value: Json | undefined): JsonObject => (isJsonObject(value) ? value : {});

export const listOf = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);

export const textOf = (value: Json | undefined): string => (typeof value === 'string' ? value : '');

export function withMember(object: JsonObject, name: string, value: Json | undefined): JsonObject {
  if (value !== undefined) return { ...object, [name]: value };
  const { [name]: _removed, ...rest } = object;
  return rest;
}
