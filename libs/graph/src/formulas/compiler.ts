import type { Json } from '@penstock/json';
import { unknownName } from '@penstock/validation';
import { add, divide, multiply, remainder, subtract } from '../arithmetic/operations';
import { group, negation, type Decide } from '../logic/decide';
import { compileBelow, type Reader } from '../paths/read';
import { missingValue } from '../runtime/step-error';
import type { Argument, FormulaFunction } from './arguments';
import { beingTrue, comparing, COMPARISONS, decided, unknownOnFault } from './conditions';
import { arithmetic, FUNCTIONS } from './functions';
import { filtering, LOOP_NAMES, mapping, quantifying, type Loop } from './loops';
import { compileLookup, compilePath, pathOf, type Slots } from './paths';
import { FormulaFault } from './reader';
import type { Expression, ExpressionOf } from './syntax';

export const FUNCTION_NAMES = [...FUNCTIONS.keys(), ...LOOP_NAMES];

const ARITHMETIC = new Map([
  ['+', arithmetic(add)],
  ['-', arithmetic(subtract)],
  ['*', arithmetic(multiply)],
  ['/', arithmetic(divide)],
  ['%', arithmetic(remainder)],
]);

/** What other languages have, and what a formula has for it. */
const INSTEAD = new Map([
  ['===', '=='],
  ['!==', '!='],
  ['&', '&& or concat()'],
  ['|', '||'],
  ['??', 'coalesce(a, b)'],
]);

const ZERO: Argument = { name: '0', read: () => 0, offset: 0, constant: 0 };

/** Turns the parts of a formula into closures. The body of each loop has a compiler of its own. */
export class Compiler {
  /** What it costs a run to work out, once, all that has been compiled here. */
  work = 0;

  constructor(private readonly slots: Slots = new Map()) {}

  value(expression: Expression): Argument {
    this.work++;
    const constant = constantOf(expression);
    const read = constant === undefined ? this.reader(expression) : () => constant;
    if (constant !== undefined) this.work += expression.text.length / 16;
    return { name: expression.text, offset: expression.span[0], constant, read };
  }

  condition(expression: Expression): Decide {
    return (
      this.logic(expression) ?? unknownOnFault(expression.text, beingTrue(this.value(expression)))
    );
  }

  /** Gives `undefined` unless the expression compares, or is made of conditions. */
  private logic(expression: Expression): Decide | undefined {
    if (expression.kind === 'unary' && expression.operator === '!') {
      return negation(this.condition(expression.parts[0]));
    }
    if (
      expression.kind === 'call' &&
      isLoop(expression) &&
      ['all', 'exists'].includes(expression.name)
    ) {
      const [loop, test] = this.loop(expression, (inner, body) => inner.condition(body));
      const op = expression.name === 'all' ? 'every' : 'some';
      return unknownOnFault(expression.text, quantifying(loop, op, test));
    }
    if (expression.kind !== 'binary') return undefined;

    const { operator, parts } = expression;
    if (operator === '&&' || operator === '||') {
      return group(
        parts.map((part) => this.condition(part)),
        operator === '||',
      );
    }
    const op = COMPARISONS.get(operator);
    if (!op) return undefined;
    const [left, right] = parts;
    if (/^[<>]/.test(operator) && left.kind === 'binary' && COMPARISONS.has(left.operator)) {
      throw new FormulaFault(left.span[1], 'Comparisons cannot be chained. Write a < b && b < c.');
    }
    this.work += 3;
    return unknownOnFault(expression.text, comparing(op, this.value(left), this.value(right)));
  }

  private reader(expression: Expression): Reader {
    const decide = this.logic(expression);
    if (decide) return decided(decide);
    switch (expression.kind) {
      case 'list':
        return listOf(expression.parts.map((part) => this.value(part)));
      case 'call':
        return isLoop(expression) ? this.listLoop(expression) : this.call(expression);
      case 'unary':
      case 'binary':
        return this.operation(expression);
      case 'choice': {
        const [test, first, second] = expression.parts;
        const isFirst = decided(this.condition(test));
        const [then, otherwise] = [this.value(first).read, this.value(second).read];
        return (scope) => (isFirst(scope) ? then(scope) : otherwise(scope));
      }
      default:
        return meteringText(this.path(expression));
    }
  }

  private path(expression: Expression): Reader {
    const { root, segments } = pathOf(expression);
    if (
      expression.kind === 'member' &&
      segments.at(-1) === 'length' &&
      expression.parts[0].text !== '$vars'
    ) {
      // Counting a text's characters goes through them all, which reading the text pays for.
      return compileBelow(this.value(expression.parts[0]).read, ['length']);
    }
    if (root.kind === 'name') return compilePath(root.name, segments, this.slots, root.span[0]);
    if (segments.length > 0 || root.kind !== 'member') {
      return compileBelow(meteringText(this.value(root).read), segments);
    }
    return compileLookup(this.value(root.parts[0]), this.value(root.parts[1]));
  }

  private operation({ operator, parts, span }: ExpressionOf<'unary' | 'binary'>): Reader {
    const [left, right] = parts;
    const operation = right || operator === '-' ? ARITHMETIC.get(operator) : undefined;
    if (operation) {
      return this.apply(operation, [
        ...(right ? [] : [ZERO]),
        ...parts.map((part) => this.value(part)),
      ]);
    }
    const advice = INSTEAD.has(operator) ? ` Write ${INSTEAD.get(operator)}.` : '';
    const message = `A formula has no operator "${operator}"${right ? '' : ' before a value'}.${advice}`;
    throw new FormulaFault(right ? left.span[1] : span[0], message);
  }

  private call({ name, nameAt, parts }: ExpressionOf<'call'>): Reader {
    const known = FUNCTIONS.get(name);
    if (LOOP_NAMES.includes(name) && !known) throw loopFault(name, nameAt);
    if (!known) {
      throw new FormulaFault(nameAt, unknownName('function', name, FUNCTION_NAMES));
    }
    const [least, most] = known.arity;
    if (parts.length < least || parts.length > most) {
      const count =
        most === Infinity ? `at least ${least}` : [...new Set(known.arity)].join(' or ');
      const noun = count.endsWith('1') ? 'argument' : 'arguments';
      throw new FormulaFault(nameAt, `${name} takes ${count} ${noun}, and has ${parts.length}.`);
    }
    return this.apply(
      known,
      parts.map((part) => this.value(part)),
    );
  }

  private apply(known: FormulaFunction, args: Argument[]): Reader {
    this.work += known.work ?? 1;
    return known.compile(...args);
  }

  private listLoop(expression: ExpressionOf<'call'>): Reader {
    return expression.name === 'map'
      ? mapping(...this.loop(expression, (inner, body) => inner.value(body)))
      : filtering(...this.loop(expression, (inner, body) => decided(inner.condition(body))));
  }

  private loop<Body>(
    { name, nameAt, parts }: ExpressionOf<'call'>,
    compileBody: (inner: Compiler, body: Expression) => Body,
  ): [Loop, Body] {
    const [list, element, body, ...more] = parts;
    if (
      !list ||
      element?.kind !== 'name' ||
      element.name.startsWith('$') ||
      !body ||
      more.length > 0
    ) {
      throw loopFault(name, nameAt);
    }
    const slot = { value: null };
    const inner = new Compiler(new Map(this.slots).set(element.name, slot));
    const compiled = compileBody(inner, body);
    return [{ list: this.value(list), slot, work: inner.work + 1 }, compiled];
  }
}

export function isLoop({ name, isMethod }: ExpressionOf<'call'>): boolean {
  return isMethod && LOOP_NAMES.includes(name);
}

function loopFault(name: string, offset: number): FormulaFault {
  const message = `Write list.${name}(x, …), with a name for the element and then a formula.`;
  return new FormulaFault(offset, message);
}

/** The value of a literal, or of a list of literals. */
function constantOf(expression: Expression): Json | undefined {
  if (expression.kind === 'constant') return expression.value;
  if (expression.kind !== 'list') return undefined;
  const values = expression.parts.map((part) =>
    part.kind === 'constant' ? part.value : undefined,
  );
  return values.every((value) => value !== undefined) ? values : undefined;
}

function listOf(elements: Argument[]): Reader {
  return (scope) =>
    elements.map(({ name, read }) => {
      const value = read(scope);
      if (value === undefined) throw missingValue(name);
      scope.run.work.spendOnWhole(value);
      return value;
    });
}

/** A run pays here for a long text, so that nothing which goes through it once need do so. */
function meteringText(read: Reader): Reader {
  return (scope) => {
    const value = read(scope);
    if (typeof value !== 'number') scope.run.work.spendOnText(value);
    return value;
  };
}
