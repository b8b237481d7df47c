import type { Json } from '@penstock/json';
import { equal } from './equality';
import { asNumber, canonicalNumber, isNumber } from './numbers';
import { comparable } from './text';

/** A shorter list is searched faster than it is indexed. */
const SHORTEST_INDEXED = 16;

/** A list never changes, so its index serves every element of a `map` or `every` that asks it. */
const indexes = { exact: new WeakMap<Json[], Index>(), caseless: new WeakMap<Json[], Index>() };

/** Whether any element of a list is `equal` to a value. */
export function includes(list: Json[], value: Json, ignoreCase: boolean): boolean {
  if (list.length < SHORTEST_INDEXED) return list.some((each) => equal(each, value, ignoreCase));
  const known = ignoreCase ? indexes.caseless : indexes.exact;
  const index = known.get(list) ?? new Index(list, ignoreCase);
  known.set(list, index);
  return index.has(value);
}

class Index {
  private readonly texts = new Set<string>();
  private readonly numbers = new Set<string>();
  /** These equal a number, but not another spelling of themselves. */
  private readonly decimalStrings = new Set<string>();
  private readonly others = new Set<Json>();

  constructor(
    list: Json[],
    private readonly ignoreCase: boolean,
  ) {
    for (const element of list) {
      const number = asNumber(element);
      if (number !== undefined) {
        (isNumber(element) ? this.numbers : this.decimalStrings).add(canonicalNumber(number));
      }
      if (typeof element === 'string') this.texts.add(comparable(element, ignoreCase));
      else if (number === undefined) this.others.add(element);
    }
  }

  has(value: Json): boolean {
    if (typeof value === 'string' && this.texts.has(comparable(value, this.ignoreCase))) {
      return true;
    }
    const number = asNumber(value);
    if (number !== undefined) {
      const canonical = canonicalNumber(number);
      return this.numbers.has(canonical) || (isNumber(value) && this.decimalStrings.has(canonical));
    }
    if (typeof value !== 'object' || value === null) return this.others.has(value);
    return [...this.others].some((each) => equal(each, value, this.ignoreCase));
  }
}
