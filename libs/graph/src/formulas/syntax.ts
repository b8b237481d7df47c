import type { Json } from '@penstock/json';
import type jsep from 'jsep';
import { Exact, isInRange, MOST_DIGITS, toJsonNumber } from '../arithmetic/amounts';
import { DEEPEST, FormulaFault, FormulaReader, type Span } from './reader';

const LONGEST_FORMULA = 10_000;

/** jsep takes any character outside ASCII for a letter, curly quotes and "≥" too. */
const NOT_IN_A_NAME = /[^$_\p{L}\p{N}\p{M}]/u;

const ESCAPE = /\\(?:u([\da-f]{4})|(["'\\])|([nrt]))/gi;
const CONTROLS: Record<string, string> = { n: '\n', r: '\r', t: '\t' };

type Shape =
  | { kind: 'constant'; value: Json }
  | { kind: 'name'; name: string }
  | { kind: 'list'; parts: Expression[] }
  /** `a.b` and `a['b']` are the same. */
  | { kind: 'member'; parts: [object: Expression, key: Expression] }
  /** `a.f(b)` is `f(a, b)`, with `isMethod`. */
  | { kind: 'call'; name: string; nameAt: number; isMethod: boolean; parts: Expression[] }
  | { kind: 'unary'; operator: string; parts: [Expression] }
  | { kind: 'binary'; operator: string; parts: [Expression, Expression] }
  | { kind: 'choice'; parts: [test: Expression, then: Expression, otherwise: Expression] };

/** A part of a formula, with its own text and where that lies in the whole. */
export type Expression = Shape & { text: string; span: Span };

export type ExpressionOf<Kind extends Shape['kind']> = Extract<Expression, { kind: Kind }>;

export function parseFormula(text: string): Expression {
  if (text.length > LONGEST_FORMULA) {
    throw new FormulaFault(LONGEST_FORMULA, `A formula has at most ${LONGEST_FORMULA} characters.`);
  }
  const reader = new FormulaReader(text);
  return new Converter(text, reader.spans).convert(reader.readAll(), 0);
}

/** Turns jsep's tree into ours. */
class Converter {
  constructor(
    private readonly text: string,
    private readonly spans: Map<object, Span>,
  ) {}

  convert(node: jsep.Expression, depth: number): Expression {
    if (depth > DEEPEST) throw new FormulaFault(0, 'The formula is nested too deeply.');
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- no plugin adds other types
    const shape = this.shapeOf(node as jsep.CoreExpression, depth + 1);
    const span = this.spans.get(node) ?? this.spanAround(shape, node);
    return { ...shape, span, text: this.text.slice(...span).trim() };
  }

  private shapeOf(node: jsep.CoreExpression, depth: number): Shape {
    const part = (inner: jsep.Expression) => this.convert(inner, depth);
    switch (node.type) {
      case 'Literal':
        return { kind: 'constant', value: this.valueOf(node) };
      case 'Identifier':
        return { kind: 'name', name: this.nameOf(node) };
      case 'ArrayExpression':
        return { kind: 'list', parts: node.elements.flatMap((each) => (each ? part(each) : [])) };
      case 'MemberExpression': {
        const key = part(node.property);
        const isName = key.kind === 'name' && !node.computed;
        const constant = isName && ({ ...key, kind: 'constant', value: key.name } as const);
        return { kind: 'member', parts: [part(node.object), constant || key] };
      }
      case 'CallExpression':
        return this.callOf(part(node.callee), node.arguments.map(part));
      case 'UnaryExpression':
        return { kind: 'unary', operator: node.operator, parts: [part(node.argument)] };
      case 'BinaryExpression':
        return {
          kind: 'binary',
          operator: node.operator,
          parts: [part(node.left), part(node.right)],
        };
      case 'ConditionalExpression':
        return {
          kind: 'choice',
          parts: [part(node.test), part(node.consequent), part(node.alternate)],
        };
      default:
        return { kind: 'name', name: 'this' };
    }
  }

  private callOf(callee: Expression, parts: Expression[]): Shape {
    if (callee.kind === 'name') {
      return { kind: 'call', name: callee.name, nameAt: callee.span[0], isMethod: false, parts };
    }
    const [object, key] = callee.kind === 'member' ? callee.parts : [];
    if (!object || key?.kind !== 'constant' || key.value !== key.text) {
      throw new FormulaFault(callee.span[1], 'Expected an operator before "(".');
    }
    const [name, nameAt] = [key.text, key.span[0]];
    return { kind: 'call', name, nameAt, isMethod: true, parts: [object, ...parts] };
  }

  private nameOf(node: jsep.Identifier): string {
    const forbidden = NOT_IN_A_NAME.exec(node.name);
    if (!forbidden) return node.name;
    const code = forbidden[0].codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0');
    const message = `A formula cannot have "${forbidden[0]}" (U+${code}) outside straight quotes.`;
    throw new FormulaFault(this.startOf(node) + forbidden.index, message);
  }

  private valueOf(node: jsep.Literal): Json {
    const { value, raw } = node;
    if (typeof value === 'boolean' || value === null) return value;
    if (typeof value === 'string') return unescaped(raw.slice(1, -1));
    const number = /^\.?\d/.test(raw) ? new Exact(raw.replace(/\.(?!\d)/, '')) : undefined;
    if (number && isInRange(number)) return toJsonNumber(number);
    throw new FormulaFault(
      this.startOf(node),
      `This is not a number of up to ${MOST_DIGITS} digits.`,
    );
  }

  private startOf(node: object): number {
    return this.spans.get(node)?.[0] ?? 0;
  }

  /** For what jsep builds around the tokens that it has read. */
  private spanAround(shape: Shape, node: jsep.Expression): Span {
    const parts = 'parts' in shape ? shape.parts : [];
    const brackets = this.spans.get(Object(node.arguments ?? node.elements));
    const lastEnd = brackets?.[1] ?? parts.at(-1)?.span[1] ?? 0;
    const end = node.computed ? this.text.indexOf(']', lastEnd) + 1 : lastEnd;
    if (shape.kind === 'list') return brackets ?? [0, end];
    return [
      shape.kind === 'call' && !shape.isMethod ? shape.nameAt : (parts[0]?.span[0] ?? 0),
      end,
    ];
  }
}

/** Any other backslash stays, so that the pattern `'\d+'` means what it seems to. */
function unescaped(text: string): string {
  return text.replace(ESCAPE, (whole, code?: string, itself?: string, control?: string) =>
    code ? String.fromCharCode(parseInt(code, 16)) : (itself ?? CONTROLS[control ?? ''] ?? whole),
  );
}
