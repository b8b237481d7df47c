import { isDeepStrictEqual } from 'node:util';
import { IS_URL } from '@penstock/api/input-check';
import type { Handler } from '@penstock/restate/sdk-internals';
import { INPUT_SCHEMA } from '@penstock/sdk/input-schema';
import { defOf } from '@penstock/sdk/values';
import { z } from 'zod';

type Override = NonNullable<z.core.ToJSONSchemaParams['override']>;

/** The kinds of schema and of check that run the author's own code. */
const OF_CODE = new Set<unknown>(['custom', 'pipe', 'transform']);

/** The one that `withInputSchema` gave it. */
export function schemaOf({ declared }: Handler): z.ZodType | undefined {
  return Reflect.get(declared, INPUT_SCHEMA);
}

/** The JSON Schema that a handler's form is built from. */
export function formOf(schema: z.ZodType): Record<string, unknown> {
  return jsonSchemaOf(schema);
}

/**
 * The JSON Schema that input must fit before a run starts. It refuses nothing that Zod accepts, and
 * Zod has the last word.
 */
export function admissionRuleOf(schema: z.ZodType): Record<string, unknown> {
  return jsonSchemaOf(schema, loosen);
}

/** Whether Zod may refuse something that fits the admission rule. */
export function hasFinerRules(schema: z.ZodType): boolean {
  let isFiner = false;
  const form = jsonSchemaOf(schema, ({ zodSchema, jsonSchema }) => {
    const def = defOf(zodSchema);
    const kinds = [def.type, ...(def.checks ?? []).map((check) => defOf(check).check)];
    // The rule checks no format, and no pattern that looks around.
    const hasForm =
      def.type === 'string' &&
      ('format' in jsonSchema || 'pattern' in jsonSchema || 'allOf' in jsonSchema);
    isFiner ||= hasForm || def.type === 'bigint' || kinds.some((kind) => OF_CODE.has(kind));
  });
  return isFiner || !isDeepStrictEqual(form, admissionRuleOf(schema));
}

function jsonSchemaOf(schema: z.ZodType, override?: Override): Record<string, unknown> {
  const converted = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any', override });
  return JSON.parse(JSON.stringify(converted));
}

const loosen: Override = ({ zodSchema, jsonSchema }) => {
  const def = defOf(zodSchema);
  const checks = [def, ...(def.checks ?? []).map(defOf)];
  const someCheck = (member: string, test: (value: unknown) => unknown = Boolean) =>
    checks.some((check) => test(Reflect.get(check, member)));
  const keepOnly = (...kept: string[]) => {
    for (const key of Object.keys(jsonSchema)) if (!kept.includes(key)) delete jsonSchema[key];
  };

  const takesAnyType =
    someCheck('coerce') ||
    def.type === 'catch' ||
    (def.type === 'pipe' && defOf(def.in).type === 'transform');
  if (takesAnyType) return keepOnly();
  // Its other checks may be of the value as `trim` or the like has left it.
  if (someCheck('check', (kind) => kind === 'overwrite')) return keepOnly('type');

  // JSON Schema has no flags, and Zod's pattern for a position knows no line break.
  if (
    someCheck('position') ||
    someCheck('pattern', (each) => each instanceof RegExp && each.flags)
  ) {
    Object.assign(jsonSchema, { pattern: undefined, allOf: undefined });
  }
  if (someCheck('format', (format) => format === 'url')) jsonSchema[IS_URL] = true;
  if (jsonSchema.oneOf) Object.assign(jsonSchema, { anyOf: jsonSchema.oneOf, oneOf: undefined });
  if (!Number.isInteger(jsonSchema.multipleOf)) delete jsonSchema.multipleOf;
};
