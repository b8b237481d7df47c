import type { JsonObject } from '@penstock/json';
import { z } from 'zod';
import { SyntaxFault } from '../paths/parse';
import { faultOf, ONLY_THE_PAYLOAD } from '../schemas/fields';
import { placeholderMistake, variablesIn } from '../templates/placeholders';
import { asText, parseTemplate, secretsIn } from '../templates/template';
import { readPath } from './run';

/** A template that reads nothing but a payload. */
export const dataTemplateSchema = z.string().superRefine((text, context) => {
  const message =
    placeholderMistake(text) ??
    faultOf(() => {
      if (secretsIn(parseTemplate(text)).length + variablesIn(text).length > 0) {
        throw new SyntaxFault(ONLY_THE_PAYLOAD);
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
