import { ExactNumber, isJsonObject, type Json, type JsonObject } from '@penstock/json';
import { z } from 'zod';
import { refuseSave } from './save-rules';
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

export const nonEmptyText = z.string().min(1);

/** One line of text that Postgres, protobuf and a terminal all keep as it is. It may be empty. */
export const lineSchema = (most: number) =>
  z
    .string()
    .max(most)
    .regex(/^[^\p{Cc}\p{Cs}]*$/u, 'This cannot hold a control character or a lone surrogate.');

export const nameSchema = (most = 200) => lineSchema(most).min(1);

/** Any JSON value, passed on untouched. */
export const literal = z.custom<Json>((value) => value !== undefined, { abort: false });

/** For text that people often write as a number, such as an id or a version. */
export function numberAsText(value: unknown): unknown {
  return typeof value === 'number' || value instanceof ExactNumber ? String(value) : value;
}
