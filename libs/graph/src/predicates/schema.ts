import type { Json, JsonObject } from '@penstock/json';
import { closedObject, oneOf, present, type Report } from '@penstock/validation';
import { z } from 'zod';
import { formulaSchema } from '../formulas/formula';
import { OPERATORS, type Operator } from '../logic/operators';
import { compilePattern } from '../logic/patterns';
import { constantSchema, faultOf, pathSchema } from '../schemas/fields';
import { comparisonMistake } from './mistakes';

/** Exactly one of `all`, `any`, `not`, `formula`, or a `field` with its `op`. */
export interface Predicate {
  all?: Predicate[];
  any?: Predicate[];
  not?: Predicate;
  formula?: string;
  field?: string;
  op?: string;
  value?: Json;
  valueFrom?: string;
  where?: Predicate;
  ignoreCase?: boolean;
}

const LEAF_MEMBERS = ['field', 'op', 'value', 'valueFrom', 'where', 'ignoreCase'] as const;

const nested = z.lazy(() => predicateSchema);

export const predicateSchema: z.ZodType<Predicate> = closedObject(
  {
    all: z.array(nested).min(1).optional(),
    any: z.array(nested).min(1).optional(),
    not: nested.optional(),
    formula: formulaSchema.optional(),
    field: pathSchema.optional(),
    op: oneOf('operator', [...OPERATORS.keys(), 'some', 'every']).optional(),
    value: constantSchema.optional(),
    valueFrom: pathSchema.optional(),
    where: nested.optional(),
    ignoreCase: z.boolean().optional(),
  },
  checkForm,
).meta({ id: 'predicate' });

function checkForm(predicate: JsonObject, report: Report, reportOnSave: Report): void {
  const isLeaf = present(predicate, LEAF_MEMBERS).length > 0;
  const forms = present(predicate, ['all', 'any', 'not', 'formula']).length + (isLeaf ? 1 : 0);
  if (forms !== 1) {
    report('A condition is exactly one of: all, any, not, formula, or a field with an op.');
  } else if (isLeaf) checkLeaf(predicate, report, reportOnSave);
}

function checkLeaf(leaf: JsonObject, report: Report, reportOnSave: Report): void {
  for (const name of ['field', 'op']) {
    if (leaf[name] === undefined) report('This is required.', [name]);
  }
  const { field, op, value } = leaf;
  if (typeof op !== 'string') return;
  const refuse = (...names: string[]) => {
    for (const name of present(leaf, names)) report(`"${op}" takes no ${name}.`, [name]);
  };

  if (op === 'some' || op === 'every') {
    if (leaf.where === undefined) report(`"${op}" needs a condition for the elements.`, ['where']);
    refuse('value', 'valueFrom', 'ignoreCase');
    return;
  }

  const operator = OPERATORS.get(op);
  if (!operator) return;
  refuse('where');
  if (operator.takes === 'flag') refuse('valueFrom');
  else if (present(leaf, ['value', 'valueFrom']).length !== 1) {
    report(`"${op}" needs either a value or a valueFrom.`, ['value']);
  }
  if (value === undefined) return;
  const fault = valueFault(op, operator, value);
  const mistake = comparisonMistake({ field, op, value }, operator);
  if (fault) report(fault, ['value']);
  else if (mistake) reportOnSave(mistake, ['value']);
}

function valueFault(op: string, { takes }: Operator, value: Json): string | undefined {
  if (takes === 'flag' && typeof value !== 'boolean') return `"${op}" takes true or false.`;
  if (takes === 'list' && !Array.isArray(value)) return `"${op}" takes a list.`;
  if (takes !== 'pattern') return undefined;
  return typeof value === 'string'
    ? faultOf(() => compilePattern(value, false))
    : `"${op}" takes a pattern, as text.`;
}
