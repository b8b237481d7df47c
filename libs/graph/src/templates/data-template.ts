import type { JsonObject } from '@penstock/json';
import { z } from 'zod';
import { faultOf } from '../definition/schema-parts';
import { readPath } from '../interpreter/run';
import { SyntaxFault } from '../paths/parse';
import { asText, parseTemplate } from './template';

/** A template that reads nothing but a payload. */
export const dataTemplateSchema = z.string().superRefine((text, context) => {
  const message = faultOf(() => {
    if (parseTemplate(text).some((part) => typeof part !== 'string' && part.source !== 'data')) {
      throw new SyntaxFault('This can read only the payload, and no variable or secret.');
    }
  });
  if (message) context.addIssue({ code: 'custom', message });
});

/** Gives `undefined` if a value is missing. */
export function fillDataTemplate(text: string, payload: JsonObject): string | undefined {
  const parts = parseTemplate(text).map((part) =>
    typeof part === 'string' ? part : (readPath(part.path, payload) ?? null),
  );
  return parts.includes(null) ? undefined : parts.map(asText).join('');
}
