import { parse } from '@babel/parser';
import * as t from '@babel/types';
import { calleeOf, Reading, some } from './reading';
import { PARSER_OPTIONS } from './syntax';

const NATIVE_COMBINATORS = new Set(['all', 'allSettled', 'race', 'any']);

const SWALLOWED =
  'This catch swallows cancellation. Throw the error again if it is a restate.CancelledError.';

export interface Mistake {
  line: number;
  message: string;
}

/**
 * Points at what is legal and likely wrong. A file that cannot be parsed has none: it does not
 * load.
 */
export function mistakesIn(source: string): Mistake[] {
  let file;
  try {
    file = parse(source, PARSER_OPTIONS);
  } catch {
    return [];
  }
  const code = new Reading(file);
  const mistakes: Mistake[] = [];
  t.traverse(file, (node, ancestors) => {
    if (!t.isCallExpression(node) && !t.isCatchClause(node)) return;
    // The function that a `ctx.run` is given, and not what makes that step's name.
    const isInStep = ancestors.some(
      (each, at) => code.isRun(each.node) && t.isFunction(ancestors[at + 1]?.node),
    );
    const message = isInStep
      ? mistakeInStep(code, node)
      : mistakeOutside(code, node, ancestors.at(-1)?.node);
    if (message) mistakes.push({ line: node.loc?.start.line ?? 1, message });
  });
  return mistakes;
}

function mistakeInStep(code: Reading, node: t.Node): string | undefined {
  if (!t.isCallExpression(node) || !code.isStep(node)) return undefined;
  const name = t.isIdentifier(node.callee) ? node.callee.name : calleeOf(node).join('.');
  return `${name} cannot be called inside ctx.run. Call it before or after.`;
}

function mistakeOutside(
  code: Reading,
  node: t.CallExpression | t.CatchClause,
  parent: t.Node | undefined,
) {
  if (t.isCatchClause(node)) {
    return (
      t.isTryStatement(parent) && code.waitsForStep(parent.block) && swallows(node) && SWALLOWED
    );
  }
  const [object, method = ''] = calleeOf(node);
  const [first] = node.arguments;
  if (method === 'catch') {
    return code.givesSteps(node.callee) && t.isFunction(first) && swallows(first) && SWALLOWED;
  }
  const isNative = object === 'Promise' && NATIVE_COMBINATORS.has(method);
  return (
    isNative &&
    first &&
    code.givesSteps(first) &&
    `Promise.${method} over steps cannot be replayed. Use RestatePromise.${method}.`
  );
}

/** It neither throws nor looks at whether the error is a cancellation. */
function swallows(handler: t.Node): boolean {
  return !some(
    handler,
    (node) => t.isThrowStatement(node) || t.isIdentifier(node, { name: 'CancelledError' }),
  );
}
