import { isJsonObject, printJson, type Json, type JsonObject } from '@penstock/json';
import { z } from 'zod';
import { readMistake, targetMistake } from '../paths/mistakes';
import { parsePath, SyntaxFault, variableAt } from '../paths/parse';
import { parseTarget } from '../paths/write';
import { placeholderMistake } from '../templates/placeholders';
import { parseTemplate, secretsIn } from '../templates/template';
import { isNumber, type JsonNumber } from '../values/numbers';
import { refuseSave, saveRule } from './save-rules';
import { unknownName, type Location } from './violations';

export type Report = (message: string, at?: Location) => void;

/**
 * A rule across an object's members. It also runs when they are faulty, so it trusts no type. What
 * it gives to `reportOnSave` refuses a save, and does not keep a stored graph from loading.
 */
export type ObjectRule = (object: JsonObject, report: Report, reportOnSave: Report) => void;

/** An object that takes no other members than these. */
export function closedObject<Shape extends z.core.$ZodLooseShape>(shape: Shape, rule?: ObjectRule) {
  const schema = z.strictObject(shape);
  if (!rule) return schema;
  return schema.superRefine(
    (value: unknown, context) => {
      if (!isJsonObject(value)) return;
      rule(
        value,
        (message, at = []) => context.addIssue({ code: 'custom', message, path: [...at] }),
        (message, at) => refuseSave(context, message, at),
      );
    },
    { when: () => true },
  );
}

/** An object whose members the author names. */
export function namedMembers<Value extends z.ZodType>(value: Value, name = z.string()) {
  // Zod would drop this one member without a word.
  const refuseProto = (input: unknown, context: z.RefinementCtx) => {
    if (isJsonObject(input) && Object.hasOwn(input, '__proto__')) {
      context.addIssue({ code: 'custom', message: 'A member cannot be named "__proto__".' });
    }
    return input;
  };
  return z.preprocess(refuseProto, z.record(name, value));
}

export function oneOf<const Names extends readonly string[]>(what: string, names: Names) {
  return z.enum(names, {
    error: ({ input }) => (input === undefined ? undefined : unknownName(what, input, names)),
  });
}

/** Which of some members an object has. */
export function present<Name extends string>(object: JsonObject, names: readonly Name[]): Name[] {
  return names.filter((name) => object[name] !== undefined);
}

/** Runs a parser for its complaint. */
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

const SECRET_OUTSIDE_REQUEST = 'A secret can be used only in an http-request node.';

export const ONLY_THE_PAYLOAD = 'This can read only the payload, and no variable or secret.';

export const nonEmptyText = z.string().min(1);

/** A name that Postgres, protobuf and a terminal all keep as it is. */
export const nameSchema = (most = 200) =>
  z
    .string()
    .min(1)
    .max(most)
    .regex(/^[^\p{Cc}\p{Cs}]*$/u, 'This cannot hold a control character or a lone surrogate.');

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

/** Any JSON value, passed on untouched. */
export const literal = z.custom<Json>((value) => value !== undefined, { abort: false });

/** A value that is taken as written, where a secret's placeholder can only be a mistake. */
export const constantSchema = literal.refine(
  (value) => value === undefined || !/\{\{\s*secrets\./.test(printJson(value)),
  SECRET_OUTSIDE_REQUEST,
);

export const numberSchema = z
  .custom<JsonNumber>(isNumber, 'This must be a number.')
  .meta({ type: 'number' });

/** For text that people often write as a number, such as an id or a version. */
export function numberAsText(value: unknown): unknown {
  return isNumber(value) ? String(value) : value;
}
