import { readFile } from 'node:fs/promises';
import ts from 'typescript';

/**
 * An esbuild plugin that makes `{ ...run, status }` quick, and changes nothing that it means.
 *
 * In Node 20, a literal that starts with a spread and then adds a member gives each of its objects a
 * hidden class of its own. Making one takes seven times as long, and all code that reads it slows
 * down too. A literal that starts with `...undefined` does not have that fault.
 */
export const stableSpreads = {
  name: 'stable-spreads',
  setup(build) {
    build.onLoad({ filter: /\.ts$/ }, async ({ path }) => {
      const source = await readFile(path, 'utf8');
      if (!source.includes('...')) return undefined;
      let contents = source;
      for (const at of leadingSpreadsIn(path, source).toReversed()) {
        contents = `${contents.slice(0, at)}...undefined, ${contents.slice(at)}`;
      }
      return { contents, loader: 'ts' };
    });
  },
};

/** Where each spread begins that is the first of several members of an object literal. */
function leadingSpreadsIn(path, source) {
  const file = ts.createSourceFile(path, source, ts.ScriptTarget.Latest);
  const positions = [];
  const visit = (node) => {
    const [first, second] = ts.isObjectLiteralExpression(node) ? node.properties : [];
    if (second && ts.isSpreadAssignment(first)) positions.push(first.getStart(file));
    ts.forEachChild(node, visit);
  };
  visit(file);
  return positions.toSorted((left, right) => left - right);
}
