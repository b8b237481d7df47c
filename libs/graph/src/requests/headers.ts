import { numberAsText, saveRule } from '@penstock/validation';
import { z } from 'zod';
import { SyntaxFault } from '../paths/parse';
import type { Scope } from '../runtime/scope';
import { invalidValue } from '../runtime/step-error';
import { parsedBy } from '../schemas/fields';
import { placeholderMistake } from '../templates/placeholders';
import { fill, parseTemplate, type Secrets, type Template } from '../templates/template';

/** These describe the connection or frame the message, which is the HTTP client's job. */
const RESERVED = new Set([
  'connection',
  'content-length',
  'expect',
  'host',
  'keep-alive',
  'transfer-encoding',
  'upgrade',
]);

export function headerNameFault(name: string): string | undefined {
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) return 'This is not a valid header name.';
  return RESERVED.has(name.toLowerCase()) ? `The ${name} header cannot be set.` : undefined;
}

/** Completes "The header …". */
export function headerValueFault(value: string): string | undefined {
  return /[^\t -~\u{80}-\u{10ffff}]/u.test(value)
    ? 'cannot hold a line break or a control character'
    : undefined;
}

export const headerNameSchema = parsedBy((name) => {
  const fault = headerNameFault(name);
  if (fault) throw new SyntaxFault(fault);
});

export const headerValueSchema = z.preprocess(
  numberAsText,
  parsedBy((value) => {
    const fault = headerValueFault(value);
    if (fault) throw new SyntaxFault(`A header ${fault}.`);
    parseTemplate(value);
  }).superRefine(saveRule(placeholderMistake)),
);

export function fillHeader(name: string, value: Template, scope: Scope, secrets?: Secrets): string {
  return fill(value, scope, {
    secrets,
    escape(text, { path }) {
      const fault = headerValueFault(text);
      if (fault) throw invalidValue(`The header ${name} ${fault}, but ${path} does`);
      return text;
    },
  });
}
