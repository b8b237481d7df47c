import { ownMember, type Json, type JsonObject } from '@penstock/json';
import { compileRemover, compileWriter } from '../paths/write';
import type { Scope } from '../runtime/scope';
import { compileSource } from '../sources/source';
import { ABSENT } from '../tables/axis';
import { keyOf, KINDS, parseOutput } from '../tables/cells';
import { reviewTable } from '../tables/review';
import { tableSchema } from '../tables/schema';
import { TableIndex } from '../tables/table-index';
import { describe, preview } from '../values/describe';
import { clashesAmong, regionsOf } from './branch-writes';
import { defineNode, undecided } from './node-type';

export const decisionTableNode = defineNode({
  type: 'decision-table',
  summary: 'Finds the row of a table that matches the data, and sets its outputs.',
  config: tableSchema,
  pure: true,
  branches: ['success', 'none', 'unknown'],
  writes: ({ outputs }) => outputs.map(({ target }) => ({ target, removes: true })),

  review({ rows = [], ...columns }, review) {
    const { outputs } = columns;
    for (const {
      branches: [first, second],
      path,
    } of clashesAmong(outputs.map(({ target }) => regionsOf([{ target }])))) {
      review.refuse(`The column "${outputs[first]?.name}" writes ${path} too.`, [
        'outputs',
        second,
        'target',
      ]);
    }
    reviewTable({ ...columns, rows }, review);
  },

  compile({ inputs, outputs, hit, rows = [] }, { id }) {
    const index = new TableIndex({ inputs, outputs, rows });
    const readers = inputs.map(({ name, type, ...source }, column) => ({
      name,
      type,
      path: source.from ?? source.formula ?? name,
      read: compileSource(source),
      axis: index.columns[column]?.axis,
    }));
    const writers = outputs.map(({ name, type, target }) => ({
      name,
      write: compileWriter(target),
      values: rows.map((row) => parseOutput(type, ownMember(row, name))),
    }));
    // What the caller sent there must not pass for what the table has found, unless it is an input.
    const clear = compileRemover(
      outputs.flatMap(({ target }) => (inputs.some(({ from }) => from === target) ? [] : target)),
    );

    function withOutputs(before: Scope, found: number[]) {
      const set: JsonObject = {};
      let scope = before;
      for (const { name, write, values } of writers) {
        const value =
          hit === 'all' ? found.map((row) => values[row] ?? null) : (values[found[0] ?? 0] ?? null);
        scope = write(scope, (set[name] = value));
      }
      return { scope, set };
    }

    return (scope) => {
      const lookedUp: JsonObject = {};
      const positions: number[] = [];
      const faults: string[] = [];
      for (const { name, type, path, read, axis } of readers) {
        const value: Json = read(scope) ?? null;
        scope.run.onUse?.(value);
        lookedUp[name] = preview(value);
        const key = value === null ? undefined : keyOf(type, value);
        positions.push(key === undefined || !axis ? ABSENT : axis.positionOf(key));
        if (value !== null && key === undefined) {
          faults.push(`${path} is ${describe(value)}, not ${KINDS[type]}`);
        }
      }
      if (faults.length > 0) {
        return { ...undecided(id, faults.join('; '), { inputs: lookedUp }), scope: clear(scope) };
      }

      const found = index.lookUp(positions, hit === 'all' ? Infinity : 1);
      const numbers = found.map((row) => row + 1);
      const named: JsonObject = hit === 'all' ? { rows: numbers } : { row: numbers[0] ?? null };
      named.inputs = lookedUp;
      if (found.length > 0) {
        const written = withOutputs(scope, found);
        named.outputs = written.set;
        return { scope: written.scope, output: named };
      }
      const values = Object.entries(lookedUp).map(
        ([name, value]) => `${name} is ${describe(value)}`,
      );
      return {
        branch: 'none',
        output: named,
        scope: hit === 'all' ? withOutputs(scope, []).scope : clear(scope),
        refusal: {
          errorClass: 'no_match',
          message: `No row of "${id}" matches: ${values.join(', ')}`,
        },
      };
    };
  },
});
