import { printJson } from './print';
import { EXACT_MARK, isJsonObject } from './value';

/** Stands where the two values differ. It is random, so no payload can hold it. */
const GAP = EXACT_MARK.replace('exact', 'gap');

/**
 * Prints a value and a changed copy of it, in little more than the time of one. The parts that the
 * copy shares with the value are printed only once.
 */
export function printPair(first: unknown, second: unknown): [string, string] {
  if (first === second) {
    const text = printJson(first);
    return [text, text];
  }
  const differences: [unknown, unknown][] = [];
  const [head = '', ...parts] = printJson(withGaps(first, second, differences)).split(`"${GAP}"`);
  let [firstText, secondText] = [head, head];
  for (const [index, [left, right]] of differences.entries()) {
    firstText += printJson(left) + parts[index];
    secondText += printJson(right) + parts[index];
  }
  return [firstText, secondText];
}

function withGaps(left: unknown, right: unknown, differences: [unknown, unknown][]): unknown {
  if (left === right) return left;
  if (Array.isArray(left) && Array.isArray(right) && left.length === right.length) {
    return left.map((element, index) =>
      withGaps(element ?? null, right[index] ?? null, differences),
    );
  }
  if (isJsonObject(left) && isJsonObject(right) && haveSameMembers(left, right)) {
    const copy: Record<string, unknown> = { ...left };
    for (const name of Object.keys(left)) {
      if (left[name] !== right[name]) copy[name] = withGaps(left[name], right[name], differences);
    }
    return copy;
  }
  differences.push([left, right]);
  return GAP;
}

function haveSameMembers(left: Record<string, unknown>, right: Record<string, unknown>): boolean {
  const [names, others] = [Object.keys(left), Object.keys(right)];
  return (
    names.length === others.length &&
    names.every(
      (name, index) =>
        name === others[index] && (left[name] === undefined) === (right[name] === undefined),
    )
  );
}
