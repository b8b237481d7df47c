import { measureJson, type Json } from '@penstock/json';
import { closedObject, literal } from '@penstock/validation';
import { z } from 'zod';
import type { WalkEnd } from '../interpreter/walk';
import { compileListReader } from '../paths/lists';
import { compileCopier } from '../paths/read';
import { compileSaveAs } from '../paths/write';
import type { Scope } from '../runtime/scope';
import { elementNameSchema, pathSchema, targetSchema } from '../schemas/fields';
import { failIfAnyDid, productsOf, viewOf } from './nested';
import { defineNode } from './node-type';

const MOST_AT_ONCE = 100;

export const forEachNode = defineNode({
  type: 'for-each',
  summary: 'Runs an inner graph for each element of a list.',
  config: closedObject({
    items: pathSchema,
    as: elementNameSchema,
    definition: literal.meta({ $ref: '#' }),
    resultFrom: pathSchema.optional(),
    saveAs: targetSchema.optional(),
    concurrency: z.int().min(1).max(MOST_AT_ONCE).optional(),
  }),
  pure: false,
  branches: ['success'],
  nestedGraphs: ({ definition: graph }) =>
    graph === undefined ? [] : [{ graph, at: ['definition'] }],
  compile({ items, as, definition, resultFrom = as, saveAs, concurrency = 1 }, { compileNested }) {
    const graph = compileNested(definition);
    const readList = compileListReader(items);
    const readResult = compileCopier(resultFrom);
    const save = compileSaveAs(saveAs);

    return async (scope, host) => {
      const list = readList(scope);
      const loop = { count: list.length, isConcurrent: concurrency > 1 };
      const ends = await walkEach(list, concurrency, (value, index) =>
        host.walkNested(graph, withElement(scope, as, value), { value, index, ...loop }),
      );
      failIfAnyDid(ends, (index) => ({ logs: [`${items}[${index}] failed`] }));

      const outcome = { output: { count: ends.length }, ...productsOf(ends) };
      if (!save) return outcome;
      const found = ends.map((end) => readResult(end.scope));
      const results = found.map((result) => result ?? null);
      const logs = found.includes(undefined)
        ? [`${resultFrom} is missing for some elements, whose result is null`]
        : [];
      return {
        ...outcome,
        output: { count: ends.length, results },
        logs,
        scope: save(scope, results),
      };
    };
  },
});

function withElement(scope: Scope, name: string, element: Json): Scope {
  return viewOf(scope, { ...scope.data, [name]: element }, measureJson({ [name]: element }).bytes);
}

/** After a failure no further element starts, and those under way finish. */
async function walkEach(
  list: Json[],
  concurrency: number,
  walk: (element: Json, index: number) => Promise<WalkEnd>,
): Promise<WalkEnd[]> {
  const ends: WalkEnd[] = [];
  const waiting = list.entries();
  let failed = false;
  const work = async () => {
    for (const [index, element] of waiting) {
      const end = await walk(element, index);
      ends[index] = end;
      failed ||= end.failure !== undefined;
      if (failed) return;
    }
  };
  await Promise.all(Array.from({ length: concurrency }, work));
  return ends;
}
