import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type * as parser from '@babel/parser';
import type * as types from '@babel/types';
import { PIPELINE } from '../discovery/ownership';
import { PARSER_OPTIONS } from '../discovery/syntax';

// Only a helper's name is compared on replay, so that its text can be edited. That alone cannot
// tell a reworded request from a new one that has been put before it, and would take its answer.
// So a request keeps a stamp of its title, and of the code as it was.

const WAITING_HELPERS = /^(?:awaitApproval(?:Dispatch)?|askQuestion|requestGrant|requestInput)$/;
const SHORTEST_LITERAL = 3;

export const DOUBTFUL_REQUEST =
  'Its approval request has a new title, and a wait has been added or removed, so the code may now ask something else at this point';

/** Journals hold this shape. */
export interface Stamp {
  /** Its hash. */
  title: string;
  /** The hash of its key, if its author has given it one. */
  key?: string;
  /** How many calls in its pipeline's file wait for people. */
  waits: number;
  /** The text in the code that the title was made from, and how often that occurred. */
  literal?: { hash: string; count: number };
}

/** A string or a template, as the pieces around its values. */
interface Literal {
  pieces: string[];
  hash: string;
  /** The object with a `title` that it stands in. */
  options: object | undefined;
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

  stampOf(file: string, title: string, key?: string): Stamp {
    if (key !== undefined) return { title: digest(title), key: digest(key), waits: 0 };
    const sizeOf = ({ pieces }: Literal) => pieces.join('').length;
    const fitting = this.literals().filter((each) => fits(title, each));
    const [best] = fitting.toSorted((left, right) => sizeOf(right) - sizeOf(left));
    const count = fitting.filter((each) => each.hash === best?.hash).length;
    const { waits } = this.readingOf(file);
    return { title: digest(title), waits, ...(best && { literal: { hash: best.hash, count } }) };
  }

  /**
   * Which request has this title now, beside the one that was stamped. A new title is an edit,
   * unless the old one is still in the code. If a wait has come or gone too, it could be either.
   * A request that had a key is known by that or, if the key has been taken away, by its exact title.
   */
  identify(
    file: string,
    title: string,
    stamp: Stamp,
    key?: string,
  ): 'same' | 'another' | 'doubtful' {
    if (stamp.key && key !== undefined) return digest(key) === stamp.key ? 'same' : 'another';
    if (digest(title) === stamp.title) return 'same';
    if (stamp.key) return 'another';
    if (this.standsElsewhere(file, title, stamp)) return 'another';
    return this.readingOf(file).waits === stamp.waits ? 'same' : 'doubtful';
  }

  /** Whether the stamped title is still in the pipeline's code, apart from this request. */
  private standsElsewhere(file: string, title: string, { literal }: Stamp): boolean {
    const isOld = (each: Literal) => each.hash === literal?.hash;
    if (!literal || this.literals().filter(isOld).length < literal.count) return false;

    const own = this.literals((other) => other === file || !other.endsWith(PIPELINE));
    const isPartOfNew = ({ pieces, options }: Literal) =>
      pieces.every((piece) => title.includes(piece)) ||
      (options && own.some((each) => each.options === options && fits(title, each)));
    return own.some(isOld) && !own.filter(isOld).some(isPartOfNew);
  }

  private literals(counts = (_file: string) => true): Literal[] {
    return [...this.sources.keys()].filter(counts).flatMap((file) => this.readingOf(file).literals);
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
  const hasTitle = (node: types.Node) =>
    t.isObjectExpression(node) && node.properties.some(isTitle);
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
    // A function among the options, such as one of `byActionId`, has requests of its own.
    const nearest = ancestors.findLast((each) => hasTitle(each.node) || t.isFunction(each.node));
    const options = t.isObjectExpression(nearest?.node) ? nearest.node : undefined;
    reading.literals.push({ pieces, hash: digest(pieces), options });
  };
  try {
    t.traverse(parse(source, PARSER_OPTIONS), visit);
  } catch (error) {
    // What only the loader can read has no texts here.
    if (!(error instanceof SyntaxError)) throw error;
  }
  return reading;
}
