import { isJsonObject, type Json } from '@penstock/json';
import { equal } from './equality';
import { asNumber, canonicalNumber } from './numbers';
import { comparable } from './text';

/** A shorter list is searched faster than it is indexed. */
export const SHORTEST_INDEXED = 16;

/** A list never changes, so its index serves every element of a `map` or `every` that asks it. */
const indexes = {
  exact: new WeakMap<Json[], ValueSet>(),
  caseless: new WeakMap<Json[], ValueSet>(),
};

/** Whether any element of a list is `equal` to a value. */
export function includes(list: Json[], value: Json, ignoreCase: boolean): boolean {
  if (list.length < SHORTEST_INDEXED) return list.some((each) => equal(each, value, ignoreCase));
  const known = ignoreCase ? indexes.caseless : indexes.exact;
  let index = known.get(list);
  if (!index) {
    known.set(list, (index = new ValueSet(ignoreCase)));
    for (const element of list) index.add(element);
  }
  return index.has(value);
}

/** The elements that are `equal` to none before them. */
export function distinct(list: Json[]): Json[] {
  const seen = new ValueSet(false);
  return list.filter((element) => !seen.has(element) && seen.add(element));
}

class ValueSet {
  private readonly texts = new Set<string>();
  private readonly numbers = new Set<string>();
  /** These equal a number, but not another spelling of themselves. */
  private readonly decimalStrings = new Set<string>();
  private readonly others = new Map<string, Json[]>();

  constructor(private readonly ignoreCase: boolean) {}

  add(value: Json): this {
    const number = asNumber(value);
    if (typeof value === 'string') {
      this.texts.add(comparable(value, this.ignoreCase));
      if (number !== undefined) this.decimalStrings.add(canonicalNumber(number));
    } else if (number === undefined) {
      const key = this.keyOf(value);
      if (!this.others.get(key)?.push(value)) this.others.set(key, [value]);
    } else this.numbers.add(canonicalNumber(number));
    return this;
  }

  has(value: Json): boolean {
    const number = asNumber(value);
    const canonical = number === undefined ? undefined : canonicalNumber(number);
    if (canonical !== undefined && this.numbers.has(canonical)) return true;
    if (typeof value === 'string') return this.texts.has(comparable(value, this.ignoreCase));
    if (canonical !== undefined) return this.decimalStrings.has(canonical);
    const alike = this.others.get(this.keyOf(value)) ?? [];
    return alike.some((each) => equal(each, value, this.ignoreCase));
  }

  /** Equal values have the same key, and few others have it. */
  private keyOf(value: Json): string {
    if (Array.isArray(value)) return `[${value.map((each) => this.keyOf(each)).join()}]`;
    if (isJsonObject(value)) {
      const members = Object.entries(value).map(([name, each]) => `${name}:${this.keyOf(each)}`);
      return `{${members.toSorted().join()}}`;
    }
    const number = asNumber(value);
    if (number !== undefined) return canonicalNumber(number);
    return typeof value === 'string' ? comparable(value, this.ignoreCase) : String(value);
  }
}
