import { differences, isJsonObject, ownMember, printJson, type Json } from '@penstock/json';
import { violation } from '@penstock/validation';
import type { RunResult, Step } from '../runtime/result';
import type { SavedTest } from './schema';

const LONGEST_VALUE = 200;

export const fullIdOf = ({ nodeId, within }: Readonly<Step>) =>
  within ? `${within.nodeId}/${nodeId}` : nodeId;

function shown(value: Json | undefined): string {
  const text = value === undefined ? 'nothing' : printJson(value);
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text;
}

const isSame = (left: Json | undefined, right: Json | undefined) =>
  differences(left, right).next().done;

/** Says in what ways a run is not what a test expects. Each completes "The test …". */
export function unmetExpectations(
  { outcome, violations, output, path }: SavedTest['expect'],
  run: RunResult,
) {
  const unmet: string[] = [];
  const compare = (what: string, expected: Json | undefined, came: Json | undefined, why = '') => {
    if (expected === undefined || isSame(expected, came)) return;
    unmet.push(`expected ${what} ${shown(expected)}, but got ${shown(came)}${why}`);
  };
  const reason = run.reasons.at(-1)?.slice(0, 2 * LONGEST_VALUE);
  compare('the outcome', outcome, run.errorClass ?? 'succeeded', reason && ` (${reason})`);
  compare(
    'the violations',
    violations,
    run.violations.map(({ code }) => code),
  );
  // A path that names no nested step is about the outermost graph alone.
  const isNested = path?.some((id) => id.includes('/'));
  compare('the path', path, run.steps.filter(({ within }) => isNested || !within).map(fullIdOf));
  for (const { at, expected, came } of output === undefined
    ? []
    : parts(output, run.output, ['output'])) {
    compare(`${violation(at, '').path} to be`, expected, came);
  }
  return unmet;
}

/** Pairs each plain value of an expected output with what came. An object may have more members, and a list may not. */
function* parts(
  expected: Json,
  came: Json | undefined,
  at: (string | number)[],
): Generator<{ at: (string | number)[]; expected: Json; came: Json | undefined }> {
  if (isJsonObject(expected) && isJsonObject(came)) {
    for (const [name, member] of Object.entries(expected)) {
      yield* parts(member, ownMember(came, name), [...at, name]);
    }
  } else if (Array.isArray(expected) && Array.isArray(came) && expected.length === came.length) {
    for (const [index, element] of expected.entries()) {
      yield* parts(element, came[index], [...at, index]);
    }
  } else yield { at, expected, came };
}
