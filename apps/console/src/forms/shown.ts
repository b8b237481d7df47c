import { withDefaults } from '@penstock/graph';
import { isJsonObject, ownMember, parseOwnJson, printJson, type Json } from '@penstock/json';
import { blankOf, objectOf, resolve, tagOf, withMember, type Schema } from './schema';

/** A field shows these as empty, so it is for the server to judge whether they are filled in. */
const isVisible = (fallback: Json | undefined) => fallback !== null && fallback !== '';

/** What a form for people starts from: the values that it was given, and the schema's defaults. */
export function startOf(schema: Schema, given?: Json): Json | undefined {
  const blank = blankOf(schema, schema);
  if (!isJsonObject(blank)) return given ?? blank;
  const json = parseOwnJson<Json>(printJson(schema));
  return { ...blank, ...objectOf(withDefaults(json, objectOf(given), isVisible)) };
}

/**
 * The value that a form shows, which can be more than it holds. A box that nobody has touched is
 * false unless it is ticked by default, an empty field shows its default, and an empty list is empty.
 */
export function asShown(given: Schema, value: Json | undefined, root = given): Json | undefined {
  const schema = resolve(given, root);
  const { type, items = {}, oneOf, default: fallback } = schema;
  if (type === 'boolean' && !schema.enum && schema.const === undefined) {
    return value ?? fallback ?? false;
  }
  if (Array.isArray(value)) return value.map((item) => asShown(items, item, root) ?? item);
  if (value === undefined && type === 'array') return fallback ? [] : undefined;

  const tag = tagOf(schema);
  const isChosen = ({ properties }: Schema) =>
    tag !== undefined && properties?.[tag]?.const === ownMember(objectOf(value), tag);
  const { properties, required = [] } = oneOf?.find(isChosen) ?? schema;
  // An object that may contain itself is not drawn until it is asked for.
  const isDrawn = isJsonObject(value) || (value === undefined && schema.name === undefined);
  if (!properties || !isDrawn) return value === undefined && isVisible(fallback) ? fallback : value;

  const object = Object.entries(properties).reduce(
    (whole, [name, member]) =>
      withMember(whole, name, asShown(member, ownMember(whole, name), root)),
    objectOf(value),
  );
  const names = Object.keys(object);
  const isWhole = names.length > 0 && required.every((name) => names.includes(name));
  return value !== undefined || isWhole ? object : undefined;
}
