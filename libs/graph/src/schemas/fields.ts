import { isJsonObject, printJson, type JsonObject } from '@penstock/json';
import { literal, nameSchema, saveRule } from '@penstock/validation';
import { z } from 'zod';
import { readMistake, targetMistake } from '../paths/mistakes';
import { parsePath, SyntaxFault, variableAt } from '../paths/parse';
import { parseTarget } from '../paths/write';
import { placeholderMistake } from '../templates/placeholders';
import { parseTemplate, secretsIn } from '../templates/template';
import { isNumber, type JsonNumber } from '../values/numbers';

/** Runs a parser, and gives the message of the `SyntaxFault` that it throws, if any. */
export function faultOf(parse: () => unknown): string | undefined {
  try {
    parse();
    return undefined;
  } catch (error) {
    if (error instanceof SyntaxFault) return error.message;
    throw error;
  }
}

/** Text that a parser accepts. */
export function parsedBy(parse: (text: string) => unknown) {
  return z.string().superRefine((text, context) => {
    const message = faultOf(() => parse(text));
    if (message) context.addIssue({ code: 'custom', message });
  });
}

const SECRET_OUTSIDE_REQUEST =
  'A secret can be used only in an http-request node or a grpc-request node.';

export const ONLY_THE_PAYLOAD = 'This can read only the payload, and no variable or secret.';

/** Short enough that "event.<type>" is a trigger. A stray space would make it start nothing. */
export const eventTypeSchema = nameSchema(190).refine(
  (text) => text === text.trim(),
  'An event type cannot start or end with a space.',
);

/** Ten years. */
export const LONGEST_WAIT_MS = 3650 * 86_400_000;

export const durationSchema = z.int().min(0).max(LONGEST_WAIT_MS);

/** A path into a payload, outside any graph. */
export const payloadPathSchema = parsedBy((text) => {
  parsePath(text);
  if (variableAt(text) !== undefined) throw new SyntaxFault(ONLY_THE_PAYLOAD);
});

export const pathSchema = parsedBy(parsePath)
  .superRefine(saveRule(readMistake))
  .meta({ format: 'path' });

export const targetSchema = parsedBy(parseTarget)
  .superRefine(saveRule(targetMistake))
  .meta({ format: 'path' });

/** The name under which an element of a list is seen. */
export const elementNameSchema = parsedBy((text) => {
  if (parseTarget(text).segments[0] !== text) {
    throw new SyntaxFault('This must be a single name, such as "item".');
  }
}).superRefine(saveRule(targetMistake));

export const templateSchema = parsedBy((text) => {
  if (secretsIn(parseTemplate(text)).length > 0) throw new SyntaxFault(SECRET_OUTSIDE_REQUEST);
})
  .superRefine(saveRule(placeholderMistake))
  .meta({ format: 'template' });

/** A value that is taken as written, where a secret's placeholder can only be a mistake. */
export const constantSchema = literal.refine(
  (value) => value === undefined || !/\{\{\s*secrets\./.test(printJson(value)),
  SECRET_OUTSIDE_REQUEST,
);

export const objectSchema = z
  .custom<JsonObject>(isJsonObject, 'This must be an object.')
  .meta({ type: 'object' });

export const numberSchema = z
  .custom<JsonNumber>(isNumber, 'This must be a number.')
  .meta({ type: 'number' });

/** What tells a program which rule has been broken, such as `MIN_TOTAL`. */
export const codeSchema = nameSchema(100);

export const measureNameSchema = z
  .string()
  .regex(
    /^[A-Za-z][\w.-]{0,99}$/,
    'Use up to 100 letters, digits, ".", "_" and "-", and start with a letter.',
  );

const MS_PER_UNIT: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** Reads a time such as `30s` or `7d`. Any other text gives `NaN`. */
export function millisecondsIn(time: string): number {
  const [, count, unit = ''] = /^([1-9]\d*)([smhd])$/.exec(time) ?? [];
  return Number(count) * (MS_PER_UNIT[unit] ?? NaN);
}
