import { pathSchema, readPath } from '@penstock/graph';
import { isJsonObject, printJson, type Json } from '@penstock/json';
import { listOf, objectOf, textOf, withMember, type Location } from './schema';

const MOST_SUGGESTIONS = 500;
const LONGEST_PREVIEW = 18;

const suggestions = new WeakMap<object, Map<string, string>>();

/** Each path in a sample, with a glimpse of its value. Of a list, only the first element counts. */
function pathsIn(sample: Json | undefined): Map<string, string> {
  if (sample === undefined) return new Map();
  if (!isJsonObject(sample)) return new Map([['$element', glimpse(sample)]]);
  let paths = suggestions.get(sample);
  if (!paths) {
    paths = new Map();
    for (const [path, value] of walk(sample, '')) {
      if (paths.set(path, glimpse(value)).size >= MOST_SUGGESTIONS) break;
    }
    suggestions.set(sample, paths);
  }
  return paths;
}

/** The members of a config whose paths are written to, and so cannot name a variable. */
const WRITTEN_TO = new Set<unknown>(['target', 'saveAs', 'unset']);

/** What to suggest for the path at some place in a form. */
export function suggestionsFor(
  at: Location,
  sample: Json | undefined,
  variables: readonly { name: string; value: string }[] = [],
): Map<string, string> {
  if (WRITTEN_TO.has(at.findLast((part) => typeof part === 'string'))) return pathsIn(sample);
  const named = variables.map(({ name, value }) => [`$vars.${name}`, glimpse(value)] as const);
  return new Map([...pathsIn(sample), ...named]);
}

function* walk(value: Json, path: string): Generator<[string, Json]> {
  if (path) yield [path, value];
  if (Array.isArray(value)) {
    yield [`${path}.length`, value.length];
    if (value[0] !== undefined) yield* walk(value[0], `${path}[0]`);
  } else if (isJsonObject(value)) {
    for (const [name, member] of Object.entries(value)) {
      const dotted = `${path}${path && '.'}${name}`;
      // A save refuses some names unless they are quoted, such as the input's own "vars".
      const isPlain =
        /^[^.[\]$][^.[\]]*$/.test(name) && pathSchema.safeParse(`${dotted}.length`).success;
      yield* walk(member, isPlain ? dotted : `${path}[${JSON.stringify(name)}]`);
    }
  }
}

function glimpse(value: Json): string {
  if (Array.isArray(value)) return 'a list';
  if (isJsonObject(value)) return '';
  const text = printJson(value);
  return text.length > LONGEST_PREVIEW ? `${text.slice(0, LONGEST_PREVIEW)}…` : text;
}

/** Whether a path is that of a value, or of a part of it. */
export function isWithin(path: string, whole: string): boolean {
  return path.startsWith(whole) && /^(?:$|[.[])/.test(path.slice(whole.length));
}

/** The value at a path. It is undefined if the path is not valid, as while it is being typed. */
export function valueAt(sample: Json | undefined, path: string): Json | undefined {
  try {
    return readPath(path, objectOf(sample));
  } catch {
    return undefined;
  }
}

/** What a `for-each` or a `map` can read: the sample, and the first element of its list by name. */
export function withElement(sample: Json | undefined, loop: Json | undefined): Json | undefined {
  const { items, as } = objectOf(loop);
  const [element] = listOf(valueAt(sample, textOf(items)));
  return element === undefined ? sample : withMember(objectOf(sample), textOf(as), element);
}
