import type Parser from 'jsep';

// The package exports its parser's class, and its own types leave that out.
declare module 'jsep' {
  class Jsep {
    constructor(text: string);
    index: number;
    readonly char: string;
    gobbleSpaces(): void;
    gobbleExpression(): Parser.CoreExpression | false;
    gobbleToken(): Parser.CoreExpression | false;
    gobbleIdentifier(): Parser.Identifier;
    gobbleStringLiteral(): Parser.Literal;
    gobbleArguments(closingCode: number): Parser.CoreExpression[];
    gobbleGroup(): Parser.CoreExpression;
    throwError(message: string): never;
  }
}
