import { distance } from 'fastest-levenshtein';

/** Two edits turn any short word into another, so a shorter name than this is allowed only one. */
const SHORTEST_WITH_TWO_EDITS = 6;

/** The name of which the written one is a typo, such as "switch" for "swich". */
export function misspeltName(written: string, names: string[]): string | undefined {
  return closestOf(written, names, (left, right) => {
    const edits = distance(left, right);
    const length = Math.max(left.length, right.length);
    if (edits <= 1) return edits < length;
    const swapsLetters = left.split('').toSorted().join() === right.split('').toSorted().join();
    return edits === 2 && (length >= SHORTEST_WITH_TWO_EDITS || swapsLetters);
  });
}

/** The name that the written one spells out or cuts short, such as "eq" for "equals". */
export function extendedName(written: string, names: string[]): string | undefined {
  const begins = (start: string, whole: string) =>
    whole.startsWith(start) && start.length > 1 && start.length * 3 >= whole.length;
  return closestOf(written, names, (left, right) => begins(left, right) || begins(right, left));
}

/** Letter case does not count, and a name such as "group:finance" may be written without its prefix. */
function closestOf(
  written: string,
  names: string[],
  isNear: (written: string, name: string) => boolean,
): string | undefined {
  const lower = written.toLowerCase();
  return names
    .flatMap((name) =>
      [name, name.replace(/^\w+:/, '')].map((form) => ({ name, form: form.toLowerCase() })),
    )
    .filter(({ form }) => isNear(lower, form))
    .toSorted((left, right) => distance(lower, left.form) - distance(lower, right.form))[0]?.name;
}
