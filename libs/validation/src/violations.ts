import { printJson } from '@penstock/json';
import { z } from 'zod';
import { extendedName, misspeltName } from './near-miss';

export interface Violation {
  /** Such as `nodes[1].config.conditions.op`. */
  path: string;
  message: string;
}

export type Location = readonly PropertyKey[];

export function violation(at: Location, message: string): Violation {
  return { path: z.core.toDotPath(at), message };
}

export function warning(at: Location, message: string): string {
  return `${z.core.toDotPath(at)}: ${message}`;
}

const LONGEST_NAME = 100;
const MOST_LISTED = 25;

/** Says that a name is unknown. It suggests a near miss, and lists the choices unless that is sure. */
export function unknownName(what: string, name: unknown, valid: readonly string[]): string {
  const written = (typeof name === 'string' ? name : printJson(name)).slice(0, LONGEST_NAME);
  const candidates = valid.filter((candidate) => candidate.length <= LONGEST_NAME);
  const misspelt = misspeltName(written, candidates);
  const guess = misspelt ?? extendedName(written, candidates);

  const sentences = [`Unknown ${what} ${JSON.stringify(written)}.`];
  if (guess !== undefined) sentences.push(`Did you mean ${JSON.stringify(guess)}?`);
  const hasOthers = candidates.some((candidate) => candidate !== guess);
  if (misspelt === undefined && hasOthers && candidates.length <= MOST_LISTED) {
    const lead = candidates.length === 1 ? 'The only choice is' : 'The choices are';
    sentences.push(`${lead} ${candidates.map((each) => JSON.stringify(each)).join(', ')}.`);
  }
  return sentences.join(' ');
}

/** Every way in which a value breaks a schema, in plain words. */
export function findViolations(schema: z.ZodType, value: unknown, at: Location = []): Violation[] {
  const issues = schema.safeParse(value, { error: wordIssue }).error?.issues ?? [];
  return issues.flatMap((issue) => violationsOf(issue, at));
}

const TYPE_NAMES: Record<string, string> = {
  array: 'a list',
  boolean: 'true or false',
  int: 'a whole number',
  number: 'a number',
  object: 'an object',
  record: 'an object',
  string: 'text',
};

function wordIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return 'This is required.';
  switch (issue.code) {
    case 'invalid_type':
      return `This must be ${TYPE_NAMES[issue.expected] ?? issue.expected}.`;
    case 'invalid_value':
      return unknownName('value', issue.input, issue.values.map(String));
    case 'unrecognized_keys': {
      const valid = issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape) : [];
      // A line for each key, which `violationsOf` splits again.
      return issue.keys.map((key) => unknownName('key', key, valid)).join('\n');
    }
    case 'too_small':
      if (issue.origin === 'number') return `This must be at least ${issue.minimum}.`;
      return issue.minimum === 1 ? 'This cannot be empty.' : undefined;
    case 'too_big':
      if (issue.origin === 'number') return `This must be at most ${issue.maximum}.`;
      return `This is longer than the limit of ${issue.maximum}.`;
    default:
      return undefined;
  }
}

function violationsOf(issue: z.core.$ZodIssue, parent: Location): Violation[] {
  const at = [...parent, ...issue.path];
  if (issue.code === 'unrecognized_keys') {
    const lines = issue.message.split('\n');
    return issue.keys.map((key, index) => violation([...at, key], lines[index] ?? issue.message));
  }
  if (issue.code === 'invalid_key') return issue.issues.flatMap((each) => violationsOf(each, at));
  if (issue.code === 'invalid_union') {
    // The option that the author meant is the one whose faults lie inside the value.
    const meant = issue.errors.find((option) =>
      option.some((each) => each.path.length > 0 || each.code === 'unrecognized_keys'),
    );
    if (meant) return meant.flatMap((each) => violationsOf(each, at));
  }
  return [violation(at, issue.message)];
}
