import { isJsonObject, ownMember, type Json } from '@penstock/json';
import type { Location } from '@penstock/validation';

/**
 * Gives a value in which each member that was left out has the default of its JSON Schema. It
 * follows `properties` and `items`. `isWanted` can turn a default down.
 */
export function withDefaults(
  schema: Json | undefined,
  value: Json,
  isWanted: (fallback: Json, at: Location) => boolean = () => true,
  at: Location = [],
): Json {
  if (!isJsonObject(schema)) return value;
  if (Array.isArray(value)) {
    return value.map((item, index) => withDefaults(schema.items, item, isWanted, [...at, index]));
  }
  if (!isJsonObject(value) || !isJsonObject(schema.properties)) return value;

  const members = Object.entries(schema.properties).flatMap(([name, member]) => {
    const place = [...at, name];
    let found = ownMember(value, name);
    const fallback = isJsonObject(member) ? member.default : undefined;
    if (found === undefined && fallback !== undefined && isWanted(fallback, place)) {
      found = fallback;
    }
    return found === undefined ? [] : [[name, withDefaults(member, found, isWanted, place)]];
  });
  return { ...value, ...Object.fromEntries(members) };
}
