import { RE2JS, RE2JSException } from 're2js';
import { SyntaxFault } from '../paths/parse';
import { normalized } from '../values/text';

const LONGEST_PATTERN = 4096;

/** Compiles RE2 syntax, which matches in linear time. */
export function compilePattern(pattern: string, ignoreCase: boolean): RE2JS {
  if (pattern.length > LONGEST_PATTERN) {
    throw new SyntaxFault(`The pattern is longer than the limit of ${LONGEST_PATTERN} characters.`);
  }
  try {
    return RE2JS.compile(normalized(pattern), ignoreCase ? RE2JS.CASE_INSENSITIVE : 0);
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    throw new SyntaxFault(`This is not an RE2 pattern (${error.message}).`);
  }
}
