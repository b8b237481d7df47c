// oxlint-disable-next-line typescript/triple-slash-reference -- it adds to a package's types
/// <reference path="./jsep.d.ts" />
import jsep from 'jsep';
import { SyntaxFault } from '../paths/parse';

jsep.addBinaryOp('in', jsep.binary_ops['<'] ?? 0);

/** How deep brackets and operators can be nested. It keeps the compiler within its stack. */
export const DEEPEST = 500;

/** Where a part of a formula starts and ends in its text. */
export type Span = [start: number, end: number];

/** A mistake in a formula, at an offset in its text. */
export class FormulaFault extends SyntaxFault {
  constructor(
    readonly offset: number,
    message: string,
  ) {
    super(message);
  }
}

/**
 * jsep's parser, which notes where each token lies. It is also stricter, since jsep takes `max(1 2)`
 * for `max(1, 2)`, and passes over stray commas.
 */
export class FormulaReader extends jsep.Jsep {
  readonly spans = new Map<object, Span>();
  private depth = 0;

  readAll(): jsep.CoreExpression {
    return this.readUntil('');
  }

  override gobbleExpression() {
    return this.deeper(() => super.gobbleExpression());
  }

  override gobbleToken() {
    this.gobbleSpaces();
    return this.deeper(() => this.noting(() => super.gobbleToken()));
  }

  override gobbleIdentifier() {
    return this.noting(() => super.gobbleIdentifier());
  }

  override gobbleStringLiteral() {
    return this.noting(() => super.gobbleStringLiteral());
  }

  override gobbleGroup() {
    return this.noting(() => {
      this.index++;
      return this.readUntil(')');
    });
  }

  override gobbleArguments(closingCode: number) {
    const closing = String.fromCharCode(closingCode);
    const all: jsep.CoreExpression[] = [];
    const start = this.index - 1;
    this.gobbleSpaces();
    while (this.char !== closing) {
      all.push(this.readValue());
      if (this.char === ',') this.index++;
      else if (this.char !== closing) this.expected(`a comma or "${closing}"`);
      this.gobbleSpaces();
    }
    this.spans.set(all, [start, ++this.index]);
    return all;
  }

  override throwError(message: string): never {
    const plain = message
      .replace(/^missing unaryOp argument|^Expected expression/, 'Expected a value')
      .replace(/ after (\S{1,3})$/, ' after "$1"')
      .replace(/^Unexpected ?"*$/, 'The formula ends too soon')
      .replace(/^Unclosed quote.*/s, 'A quote is not closed');
    throw new FormulaFault(this.index, `${plain}.`);
  }

  private readUntil(closing: string): jsep.CoreExpression {
    const value = this.readValue();
    if (this.char !== closing) this.expected(closing ? `"${closing}"` : 'an operator');
    this.index++;
    return value;
  }

  private readValue(): jsep.CoreExpression {
    return this.gobbleExpression() || this.expected('a value');
  }

  private expected(what: string): never {
    if (this.char === '=') this.throwError('A formula cannot assign. To compare, write ==');
    this.throwError(
      `Expected ${what}, but ${this.char ? `found "${this.char}"` : 'the formula ends'}`,
    );
  }

  private deeper<T>(read: () => T): T {
    if (++this.depth > DEEPEST) this.throwError('The formula is nested too deeply');
    const result = read();
    this.depth--;
    return result;
  }

  private noting<Token extends object | false>(read: () => Token): Token {
    const start = this.index;
    const token = read();
    if (token) this.spans.set(token, [start, this.index]);
    return token;
  }
}
