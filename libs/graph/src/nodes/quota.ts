import { closedObject, nameSchema } from '@penstock/validation';
import { z } from 'zod';
import { toAmount, toJsonNumber } from '../arithmetic/amounts';
import type { Scope } from '../runtime/scope';
import { invalidValue, missingValue } from '../runtime/step-error';
import { codeSchema, millisecondsIn, numberSchema, templateSchema } from '../schemas/fields';
import { checkOneSource, compileSource, sourceShape } from '../sources/source';
import { fill, parseTemplate } from '../templates/template';
import { describe, preview } from '../values/describe';
import { compareNumbers, digitsOf, isNumber, type JsonNumber } from '../values/numbers';
import { normalized } from '../values/text';
import { defineNode } from './node-type';
import { compileViolation, CONTINUE_WARNING, rejection } from './violations';

const LONGEST_WINDOW_DAYS = 366;

const quantitySchema = z.union(
  [
    numberSchema.refine(
      (value) => !isNumber(value) || compareNumbers(value, 0) >= 0,
      'This cannot be negative.',
    ),
    closedObject(sourceShape, checkOneSource),
  ],
  'This must be a number of 0 or more, or a source such as { from: order.total }.',
);

export const quotaNode = defineNode({
  type: 'quota',
  summary: 'Takes from an allowance, such as 5 an hour, and rejects the run if too little is left.',
  config: closedObject({
    name: nameSchema(100).meta({ title: 'Name of the quota' }),
    key: templateSchema.min(1),
    max: quantitySchema,
    window: z
      .string()
      .refine(
        (window) => millisecondsIn(window) <= millisecondsIn(`${LONGEST_WINDOW_DAYS}d`),
        `This must be like 30s, 15m, 1h or 7d, and at most ${LONGEST_WINDOW_DAYS}d.`,
      ),
    amount: quantitySchema.optional(),
    message: templateSchema.optional(),
    code: codeSchema.optional(),
  }),
  pure: false,
  continueWarning: CONTINUE_WARNING,
  branches: ['success'],
  compile({ name, key: keyText, window, message, code, ...quantities }, { id }) {
    const keyTemplate = parseTemplate(keyText);
    const readMax = compileQuantity(quantities.max, 'The max');
    const readAmount = compileQuantity(quantities.amount ?? 1, 'The amount');
    const violationOf = compileViolation({ code: code ?? id, message });
    const windowMs = millisecondsIn(window);

    return async (scope, { effects }) => {
      const key = normalized(fill(keyTemplate, scope, { escape: requireFilled }));
      const [max, amount] = [readMax(scope), readAmount(scope)];
      const ordinal = nextOrdinal(scope, JSON.stringify([name, key, windowMs]));
      const taken = await effects.act({
        kind: 'take-quota',
        name,
        key,
        windowMs,
        max,
        amount,
        ordinal,
      });

      // A run that takes nothing finds the quota unused.
      const { used = 0, allowed = compareNumbers(amount, max) <= 0 } = taken ?? {};
      const output = { name, key: preview(key), max, window, amount, used, allowed };
      const logs = taken ? [] : ['This run takes nothing from the quota'];
      if (allowed === true) return { output, logs };
      const explain = () => `This would pass the quota "${name}" of ${digitsOf(max)} in ${window}`;
      throw rejection([violationOf(scope, explain)], { output, logs });
    };
  },
});

/** Everyone who left the value blank would share one count. */
function requireFilled(text: string, { path }: { path: string }): string {
  if (text.trim() === '') throw missingValue(path);
  return text;
}

function nextOrdinal({ run }: Scope, count: string): number {
  run.quotaTakes ??= new Map();
  const ordinal = run.quotaTakes.get(count) ?? 0;
  run.quotaTakes.set(count, ordinal + 1);
  return ordinal;
}

function compileQuantity(given: z.output<typeof quantitySchema>, role: string) {
  const source = isNumber(given) ? { value: given } : given;
  const [read, name] = [compileSource(source), source.from ?? source.formula ?? role];
  return (scope: Scope): JsonNumber => {
    const quantity = toJsonNumber(toAmount(read(scope), name));
    if (compareNumbers(quantity, 0) >= 0) return quantity;
    throw invalidValue(`${name} is ${describe(quantity)}, and a quota takes no negative number`);
  };
}
