import type { Json } from '@penstock/json';
import type { Decide } from '../logic/decide';
import { SyntaxFault } from '../paths/parse';
import type { Scope } from '../runtime/scope';
import { missingValue } from '../runtime/step-error';
import { parsedBy } from '../schemas/fields';
import { Compiler, isLoop } from './compiler';
import { pathOf } from './paths';
import { FormulaFault } from './reader';
import { parseFormula, type Expression } from './syntax';

export const formulaSchema = parsedBy(compileFormula).meta({ format: 'formula' });

/** Compiles a formula as a source, such as `round(order.total * 0.18, 2)`. */
export function compileFormula(text: string): (scope: Scope) => Json {
  const { compiled, work } = compile(text, (compiler, whole) => compiler.value(whole));
  const { name, read } = compiled;
  return (scope) => {
    scope.run.work.spend(work);
    const value = read(scope);
    if (value === undefined) throw missingValue(name);
    return value;
  };
}

/** Compiles a formula as a condition, such as `item.quantity > 0`. */
export function compileFormulaCondition(text: string): Decide {
  const { compiled: decide, work } = compile(text, (compiler, whole) => compiler.condition(whole));
  return (scope, findings) => {
    scope.run.work.spend(work);
    return decide(scope, findings);
  };
}

/**
 * The paths that a formula reads, each as its segments. What a loop reads of each element is given
 * as a path of the first, such as `items[0].price`. Text that is no formula reads none.
 */
export function pathsInFormula(text: string): string[][] {
  try {
    return pathsIn(parseFormula(text));
  } catch (error) {
    if (error instanceof SyntaxFault) return [];
    throw error;
  }
}

function pathsIn(expression: Expression): string[][] {
  const { root, segments } = pathOf(expression);
  if (root.kind === 'name') return [[root.name, ...segments]];
  if (root.kind === 'constant') return [];
  const [list, element, body] = root.kind === 'call' && isLoop(root) ? root.parts : [];
  if (!list || !element || !body) return root.parts.flatMap(pathsIn);
  const listPath = pathOfElements(list);
  const inBody = pathsIn(body).flatMap((path) => {
    if (path[0] !== element.text) return [path];
    return listPath ? [[...listPath, '0', ...path.slice(1)]] : [];
  });
  return [...pathsIn(list), ...inBody];
}

/** The path of the list whose elements an expression gives unchanged, if it has one. */
function pathOfElements(expression: Expression): string[] | undefined {
  const { root, segments } = pathOf(expression);
  if (root.kind === 'name') return [root.name, ...segments];
  const [list] = expression.kind === 'call' && expression.name === 'filter' ? expression.parts : [];
  return list && pathOfElements(list);
}

function compile<T>(text: string, build: (compiler: Compiler, whole: Expression) => T) {
  const compiler = new Compiler();
  try {
    return { compiled: build(compiler, parseFormula(text)), work: compiler.work };
  } catch (error) {
    if (!(error instanceof FormulaFault)) throw error;
    throw new SyntaxFault(`At ${placeOf(error.offset, text)}: ${error.message}`);
  }
}

function placeOf(offset: number, text: string): string {
  const lines = text.slice(0, Math.min(offset, text.trimEnd().length)).split('\n');
  const column = `column ${Array.from(lines.at(-1) ?? '').length + 1}`;
  return text.trim().includes('\n') ? `line ${lines.length}, ${column}` : column;
}
