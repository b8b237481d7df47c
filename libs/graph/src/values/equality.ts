import { isJsonObject, ownMember, type Json } from '@penstock/json';
import { asNumber, compareNumbers, isNumber } from './numbers';
import { comparable } from './text';

/** Deep equality, in which a decimal string equals its number and nothing else is coerced. */
export function equal(left: Json, right: Json, ignoreCase: boolean): boolean {
  if (left === right) return true;
  if (typeof left === 'string' && typeof right === 'string') {
    return comparable(left, ignoreCase) === comparable(right, ignoreCase);
  }
  if (isNumber(left) || isNumber(right)) {
    const leftNumber = asNumber(left);
    const rightNumber = asNumber(right);
    if (leftNumber === undefined || rightNumber === undefined) return false;
    return compareNumbers(leftNumber, rightNumber) === 0;
  }
  if (Array.isArray(left) && Array.isArray(right)) {
    return (
      left.length === right.length &&
      left.every((element, index) => equal(element, right[index] ?? null, ignoreCase))
    );
  }
  if (isJsonObject(left) && isJsonObject(right)) {
    const members = Object.entries(left);
    return (
      members.length === Object.keys(right).length &&
      members.every(([name, value]) => {
        const other = ownMember(right, name);
        return other !== undefined && equal(value, other, ignoreCase);
      })
    );
  }
  return false;
}
