import { measureJson, type Json, type JsonObject } from '@penstock/json';
import { closedObject, namedMembers, oneOf, present, type Report } from '@penstock/validation';
import { z } from 'zod';
import { compileFormula, formulaSchema } from '../formulas/formula';
import type { Decide } from '../logic/decide';
import { whyUnknown } from '../logic/explain';
import type { Finding } from '../logic/truth';
import { compileListReader } from '../paths/lists';
import { compileCopier, compilePresentReader, type Reader } from '../paths/read';
import { compilePredicate } from '../predicates/compile';
import { predicateSchema, type Predicate } from '../predicates/schema';
import type { Scope } from '../runtime/scope';
import { atElement, StepError, tooLarge } from '../runtime/step-error';
import { constantSchema, elementNameSchema, pathSchema, templateSchema } from '../schemas/fields';
import { fill, parseTemplate } from '../templates/template';
import { compileComputation, computationSchema, type Computation } from './compute';

/** Where a node gets a value. It has exactly one of the `KINDS`. */
export interface Source {
  from?: string;
  value?: Json;
  template?: string;
  formula?: string;
  compute?: Computation;
  map?: Mapping;
  /** What becomes of the target if `from` is missing. The default is `remove`. */
  ifMissing?: 'remove' | 'keep' | 'fail';
}

const KINDS = ['from', 'value', 'template', 'formula', 'compute', 'map'];

export interface Mapping {
  items: string;
  as: string;
  fields: Record<string, Source>;
  where?: Predicate;
}

const mappingSchema: z.ZodType<Mapping> = z
  .lazy(() =>
    closedObject({
      items: pathSchema,
      as: elementNameSchema,
      fields: namedMembers(closedObject(sourceShape, checkOneSource)),
      where: predicateSchema.optional(),
    }),
  )
  .meta({ id: 'mapping' });

export const sourceShape = {
  from: pathSchema.optional(),
  value: constantSchema.optional(),
  template: templateSchema.optional(),
  formula: formulaSchema.optional(),
  compute: computationSchema.optional(),
  map: mappingSchema.optional(),
  ifMissing: oneOf('ifMissing', ['remove', 'keep', 'fail']).optional(),
};

export function checkOneSource(source: JsonObject, report: Report): void {
  if (source.ifMissing !== undefined && source.from === undefined) {
    report('ifMissing can be used only together with from.', ['ifMissing']);
  }
  const given = present(source, KINDS);
  if (given.length === 1) return;
  const found = given.length === 0 ? 'none' : given.join(' and ');
  report(`Give exactly one of ${KINDS.join(', ')}. This has ${found}.`);
}

/** Only a `from` can give `undefined`. */
export function compileSource(source: Source): Reader {
  const { from, value, template, formula, compute, map, ifMissing } = source;
  if (from !== undefined) {
    const copy = compileCopier(from);
    return ifMissing === 'fail' ? compilePresentReader(from, copy) : copy;
  }
  if (formula !== undefined) return compileFormula(formula);
  if (compute) return compileComputation(compute);
  if (map) return compileMapping(map);
  if (template === undefined) return () => value;
  const parts = parseTemplate(template);
  return (scope) => fill(parts, scope);
}

function compileMapping({ items, as, fields, where }: Mapping): Reader {
  const readList = compileListReader(items);
  const decide = where && compilePredicate(where);
  const sources = Object.entries(fields).map(([name, source]) => ({
    name,
    read: compileSource(source),
  }));

  const reshape = (scope: Scope): JsonObject | undefined => {
    if (decide && !isKept(decide, scope)) return undefined;
    const reshaped: JsonObject = {};
    for (const { name, read } of sources) {
      const value = read(scope);
      if (value !== undefined) reshaped[name] = value;
    }
    return reshaped;
  };

  return (scope) => {
    const { limits } = scope.run;
    const results: Json[] = [];
    let bytes = 0;
    for (const [index, value] of readList(scope).entries()) {
      const binding = { name: as, value, outer: scope.binding };
      let result: JsonObject | undefined;
      try {
        result = reshape({ ...scope, binding });
      } catch (error) {
        throw atElement(error, items, index);
      }
      if (!result) continue;
      bytes += measureJson(result, limits.maxPayloadBytes).bytes;
      if (bytes > limits.maxPayloadBytes) throw tooLarge(`The list mapped from ${items}`, limits);
      results.push(result);
    }
    return results;
  };
}

/** An element that cannot be judged fails the step, since keeping or dropping it is a guess. */
function isKept(decide: Decide, scope: Scope): boolean {
  const findings: Finding[] = [];
  const result = decide(scope, findings);
  if (result === 'unknown') throw new StepError('undecidable', whyUnknown(findings));
  return result;
}
