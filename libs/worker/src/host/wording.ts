import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type * as parser from '@babel/parser';
import type * as types from '@babel/types';

// Only a helper's name is compared on replay, so that its text can be edited. That alone cannot
// tell a reworded request from a new one that has been put before it, and would take its answer.
// So a request keeps a stamp of its title, and of the code as it was.

const WAITING_HELPERS = /^(?:awaitApproval(?:Dispatch)?|askQuestion|requestGrant|requestInput)$/;
const SHORTEST_LITERAL = 3;

/** Journals hold this shape. */
export interface Stamp {
  /** Its hash. */
  title: string;
  /** How many calls in its pipeline's file wait for people. */
  waits: number;
  /** The text in the code that the title was made from, and how often that occurred. */
  literal?: { hash: string; count: number };
}

/** A string or a template, as the pieces around its values. */
interface Literal {
  pieces: string[];
  hash: string;
  /** The `title:` that it stands in. */
  property: object | undefined;
}

interface Reading {
  literals: Literal[];
  waits: number;
}

const digest = (value: unknown) => hash('sha256', JSON.stringify(value)).slice(0, 16);

/** The texts in one build's code. */
export class Wording {
  private readonly sources = new Map<string, string>();
  private readonly readings = new Map<string, Reading>();

  /** Keeps a file as it was loaded. It is parsed only once a request needs that. */
  note(file: string, read = () => readFileSync(file, 'utf8')): void {
    if (!this.sources.has(file) && /\.[cm]?[jt]s$/.test(file)) this.sources.set(file, read());
  }

  stampOf(file: string, title: string): Stamp {
    const sizeOf = ({ pieces }: Literal) => pieces.join('').length;
    const fitting = this.literals().filter((each) => fits(title, each));
    const [best] = fitting.toSorted((left, right) => sizeOf(right) - sizeOf(left));
    const count = fitting.filter((each) => each.hash === best?.hash).length;
    const { waits } = this.readingOf(file);
    return { title: digest(title), waits, ...(best && { literal: { hash: best.hash, count } }) };
  }

  /**
   * Whether the request that now has this title is another than the one that was stamped. A new
   * title is an edit, unless a wait has come or gone, or the old title is still in the code.
   */
  isAnother(file: string, title: string, { literal, ...stamp }: Stamp): boolean {
    if (digest(title) === stamp.title) return false;
    if (this.readingOf(file).waits !== stamp.waits) return true;

    const all = this.literals();
    const kept = all.filter((each) => each.hash === literal?.hash);
    if (!literal || kept.length < literal.count) return false;
    const isPartOfNew = ({ pieces, property }: Literal) =>
      pieces.every((piece) => title.includes(piece)) ||
      (property && all.some((each) => each.property === property && fits(title, each)));
    return !kept.some(isPartOfNew);
  }

  private literals(): Literal[] {
    return [...this.sources.keys()].flatMap((file) => this.readingOf(file).literals);
  }

  private readingOf(file: string): Reading {
    const reading = this.readings.get(file) ?? readSource(this.sources.get(file) ?? '');
    this.readings.set(file, reading);
    return reading;
  }
}

function fits(title: string, { pieces }: Literal): boolean {
  return title.startsWith(pieces[0] ?? '') && pieces.every((piece) => title.includes(piece));
}

function readSource(source: string): Reading {
  // Most builds open no request, and a helper cannot wait for an import.
  const require = createRequire(import.meta.url);
  const { parse }: typeof parser = require('@babel/parser');
  const t: typeof types = require('@babel/types');

  const reading: Reading = { literals: [], waits: 0 };
  const isTitle = (node: types.Node) =>
    t.isObjectProperty(node) && t.isIdentifier(node.key, { name: 'title' });
  const visit: types.TraversalHandler<undefined> = (node, ancestors) => {
    if (t.isCallExpression(node)) {
      const called = t.isMemberExpression(node.callee) ? node.callee.property : node.callee;
      if (t.isIdentifier(called) && WAITING_HELPERS.test(called.name)) reading.waits++;
    }
    const quasis = t.isTemplateLiteral(node) ? node.quasis : [];
    const pieces = t.isStringLiteral(node)
      ? [node.value]
      : quasis.map(({ value }) => value.cooked ?? '');
    if (pieces.join('').length < SHORTEST_LITERAL) return;
    const property = ancestors.findLast((each) => isTitle(each.node))?.node;
    reading.literals.push({ pieces, hash: digest(pieces), property });
  };
  try {
    t.traverse(
      parse(source, { sourceType: 'module', plugins: ['typescript', 'decorators'] }),
      visit,
    );
  } catch (error) {
    // What only the loader can read has no texts here.
    if (!(error instanceof SyntaxError)) throw error;
  }
  return reading;
}
