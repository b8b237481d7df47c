import { isJsonObject, type Json } from '@penstock/json';
import { closedObject, literal, nameSchema } from '@penstock/validation';
import { z } from 'zod';
import type { WalkEnd } from '../interpreter/walk';
import { compileCopier } from '../paths/read';
import { compileRemover, compileWriter } from '../paths/write';
import type { Scope } from '../runtime/scope';
import { clashesAmong, regionsOf } from './branch-writes';
import { failIfAnyDid, productsOf, viewOf } from './nested';
import { defineNode, type WritesOf } from './node-type';

const MOST_BRANCHES = 100;

const branchSchema = closedObject({
  name: nameSchema(100),
  definition: literal.meta({ $ref: '#' }),
});

export const parallelNode = defineNode({
  type: 'parallel',
  summary: 'Runs several graphs at the same time, and then applies what each has written.',
  config: closedObject({
    branches: z.array(branchSchema).min(1).max(MOST_BRANCHES),
  }),
  pure: false,
  branches: ['success'],

  nestedGraphs: ({ branches }) =>
    (Array.isArray(branches) ? branches : []).flatMap((branch, index) => {
      if (!isJsonObject(branch) || branch.definition === undefined) return [];
      const name = typeof branch.name === 'string' ? branch.name : '';
      return { graph: branch.definition, at: ['branches', index, 'definition'], name };
    }),

  writes: ({ branches }, writesOf) => branches.flatMap(({ definition }) => writesOf(definition)),

  review({ branches }, { refuse, writesOf }) {
    const names = branches.map(({ name }) => name);
    for (const [index, name] of names.entries()) {
      if (names.indexOf(name) < index) {
        refuse(`An earlier branch is named "${name}" too.`, ['branches', index, 'name']);
      }
    }
    const regions = branches.map(({ definition }) => regionsOf(writesOf(definition)));
    for (const {
      branches: [first, second],
      path,
    } of clashesAmong(regions)) {
      const message = `The branches "${names[first]}" and "${names[second]}" could both write ${path}. Give each a path of its own.`;
      refuse(message, ['branches', second]);
    }
  },

  compile(config, { compileNested, writesOf }) {
    const branches = config.branches.map(({ name, definition }) => ({
      name,
      graph: compileNested(definition),
      merge: compileMerge(definition, writesOf),
    }));
    const output = { branches: branches.map(({ name }) => name) };
    // Pure branches end at once, so with one other there is nothing to do at the same time.
    const isConcurrent = branches.filter(({ graph }) => !graph.isPure).length > 1;

    return async (scope, host) => {
      const walks: Promise<WalkEnd>[] = [];
      for (const [index, { name, graph }] of branches.entries()) {
        const element = { value: name, index, count: branches.length, isConcurrent };
        const walk = host.walkNested(graph, viewOf(scope, scope.data), element);
        walks.push(walk);
        if (!isConcurrent && (await walk).failure?.options.ends === 'run') break;
      }
      const ends = await Promise.all(walks);
      failIfAnyDid(ends, (index) => ({
        output,
        logs: [`The branch "${output.branches[index]}" failed`],
      }));

      let merged = scope;
      for (const [index, end] of ends.entries()) {
        merged = branches[index]?.merge(merged, scope, end.scope) ?? merged;
      }
      return { output, scope: merged, ...productsOf(ends) };
    };
  },
});

/** Gives a function that copies into a scope what a branch has changed between its start and its end. */
function compileMerge(definition: Json, writesOf: WritesOf) {
  const regions = regionsOf(writesOf(definition)).map(({ path }) => ({
    read: compileCopier(path),
    write: compileWriter(path),
    remove: compileRemover([path]),
  }));
  return (into: Scope, start: Scope, end: Scope): Scope =>
    regions.reduce((scope, { read, write, remove }) => {
      const value = read(end);
      if (value === read(start)) return scope;
      return value === undefined ? remove(scope) : write(scope, value);
    }, into);
}
