import { ownMember, printJson, REDACTED, type Json } from '@penstock/json';
import { parsePath, SyntaxFault } from '../paths/parse';
import { compileCopier } from '../paths/read';
import type { Scope } from '../runtime/scope';
import { missingValue, tooLarge } from '../runtime/step-error';
import { digitsOf } from '../values/numbers';

const UNCLOSED = 'A "{{" has no "}}" to close it. For the braces themselves, write \\{{.';

export type Secrets = ReadonlyMap<string, string>;

export interface Placeholder {
  path: string;
  source: 'data' | 'vars' | 'secrets';
  /** Of the variable or secret. */
  name: string;
  read(scope: Scope, secrets?: Secrets): Json | undefined;
}

/** Literal text and placeholders, in order. No literal is empty. */
export type Template = (string | Placeholder)[];

/**
 * Any pairs of backslashes before `{{`, and then one of these: escaped braces, a placeholder, a
 * single brace before a placeholder, or a `{{` that nothing closes.
 */
const TOKEN =
  /(?<pairs>(?<!\\)(?:\\\\)+)?(?:(?<braces>\\\{\{|\{(?=\{\{[^{}]*\}\}))|\{\{(?:(?<path>[^{}]*)\}\})?)/g;

/** `\{{` gives the two braces themselves, and `\\{{name}}` gives a backslash and then the value. */
export function parseTemplate(text: string): Template {
  const parts: Template = [];
  let literal = '';
  let at = 0;
  for (const match of text.matchAll(TOKEN)) {
    const { pairs = '', braces, path } = match.groups ?? {};
    literal += text.slice(at, match.index) + pairs.slice(pairs.length / 2);
    at = match.index + match[0].length;
    if (braces) literal += braces.replace('\\', '');
    else if (path === undefined) throw new SyntaxFault(UNCLOSED);
    else {
      parts.push(literal, parsePlaceholder(path.trim()));
      literal = '';
    }
  }
  return [...parts, literal + text.slice(at)].filter((part) => part !== '');
}

function parsePlaceholder(path: string): Placeholder {
  const { segments, startsQuoted } = parsePath(path);
  const [root, name = ''] = segments;
  if (startsQuoted || (root !== 'vars' && root !== 'secrets')) {
    return { path, source: 'data', name: '', read: compileCopier(path) };
  }
  if (segments.length !== 2 || !/^[\w-]+$/.test(name)) {
    throw new SyntaxFault(
      `Write {{${root}.NAME}}, where the name has letters, digits, "_" and "-".`,
    );
  }
  return root === 'vars'
    ? { path, source: root, name, read: (scope) => ownMember(scope.run.variables, name) }
    : { path, source: root, name, read: (_, secrets) => secrets?.get(name) ?? REDACTED };
}

export function secretsIn(template: Template): string[] {
  return template.flatMap((part) =>
    typeof part !== 'string' && part.source === 'secrets' ? [part.name] : [],
  );
}

export interface FillOptions {
  secrets?: Secrets | undefined;
  /** Leaves a gap for a missing value, which otherwise fails the step. */
  missingIsEmpty?: boolean;
  /** Makes a value safe for where the text is going. */
  escape?: (text: string, placeholder: Placeholder) => string;
}

/** Fills a template in one pass, so that filled-in text is never expanded again. */
export function fill(template: Template, scope: Scope, options: FillOptions = {}): string {
  const { limits } = scope.run;
  let text = '';
  for (const part of template) {
    text += typeof part === 'string' ? part : textFor(part, scope, options);
    if (text.length > limits.maxPayloadBytes) throw tooLarge('The filled-in text', limits);
  }
  return text;
}

function textFor(placeholder: Placeholder, scope: Scope, options: FillOptions): string {
  const value = placeholder.read(scope, options.secrets);
  if (value === undefined || value === null) {
    if (options.missingIsEmpty) return '';
    throw missingValue(placeholder.path);
  }
  const text = asText(value);
  return options.escape ? options.escape(text, placeholder) : text;
}

export function asText(value: Json): string {
  if (typeof value === 'string') return value;
  return typeof value === 'number' ? digitsOf(value) : printJson(value);
}

/** For text that people read, in which a missing value is left empty. */
export function compileMessage(text: string): (scope: Scope) => string {
  const template = parseTemplate(text);
  return (scope) => fill(template, scope, { missingIsEmpty: true });
}
