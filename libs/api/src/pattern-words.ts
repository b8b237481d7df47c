/** What one character of each class is called, and what several are. */
const CLASSES = new Map([
  ['0-9', ['digit', 'digits']],
  ['A-Z', ['capital letter', 'capital letters']],
  ['a-z', ['small letter', 'small letters']],
  ['A-Za-z', ['letter', 'letters']],
  ['0-9A-Z', ['capital letter or digit', 'capital letters or digits']],
  ['0-9a-z', ['small letter or digit', 'small letters or digits']],
  ['0-9A-Za-z', ['letter or digit', 'letters or digits']],
]);

/** A class of characters or a single character, and then how often it comes. */
const PART =
  /(?:(\\d|\[(?:0-9|A-Z|a-z|\\d)+\])|\\([^\p{L}\d])|([^\\^$.|?*+()[\]{}]))([?*+]|\{\d+(?:,\d*)?\})?/guy;

/** A longer list is harder to follow than no explanation. */
const MOST_PARTS = 7;

const REPEATS: Record<string, string> = { '?': '{0,1}', '*': '{0,}', '+': '{1,}' };

type Part = { text: string } | { names: string[]; least: number; most: number } | { words: string };

/**
 * Says what a simple regular expression asks for, such as `be 5 digits` for `^\d{5}$`. It gives
 * `undefined` for one that has groups, alternatives or other classes than letters and digits.
 */
export function patternInWords(pattern: string): string | undefined {
  const [, start, body = '', end] =
    /^(?:\^?\.\*|(\^))?((?:\\.|[^\\])*?)(?:\.\*\$?|(\$))?$/su.exec(pattern) ?? [];
  const parts = partsOf(body);
  if (!parts?.length || parts.length > MOST_PARTS) return undefined;
  const verb = start ? (end ? 'be' : 'start with') : end ? 'end with' : 'contain';
  return `${verb} ${parts.map(wordsOf).join(', then ')}`;
}

function partsOf(body: string): Part[] | undefined {
  const matches = [...body.matchAll(PART)];
  if (matches.map(([whole]) => whole).join('') !== body) return undefined;
  const parts: Part[] = [];
  for (const [, set, escaped, plain = '', repeat] of matches) {
    const last = parts.at(-1);
    if (set) {
      const ranges = new Set(set.replaceAll('\\d', '0-9').match(/\w-\w/g));
      const names = CLASSES.get([...ranges].toSorted().join('')) ?? [];
      const [least, most] = boundsOf(repeat);
      if (last && 'names' in last && last.names === names) {
        last.least += least;
        last.most += most;
      } else parts.push({ names, least, most });
      continue;
    }
    const text = escaped ?? plain;
    if (repeat === '?') parts.push({ words: `an optional "${text}"` });
    else if (repeat) return undefined;
    else if (last && 'text' in last) last.text += text;
    else parts.push({ text });
  }
  return parts;
}

function boundsOf(repeat = '{1}'): [least: number, most: number] {
  const [least, most = least] = (REPEATS[repeat] ?? repeat).slice(1, -1).split(',');
  return [Number(least), most === '' ? Infinity : Number(most)];
}

function wordsOf(part: Part): string {
  if ('words' in part) return part.words;
  if ('text' in part) return `"${part.text}"`;
  const { names, least, most } = part;
  const [one, several] = names;
  if (most === 1) return least === 1 ? `a ${one}` : `an optional ${one}`;
  if (most === Infinity) {
    return least === 0 ? `any number of ${several}` : `${least} or more ${several}`;
  }
  return least === most ? `${least} ${several}` : `${least} to ${most} ${several}`;
}
