import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type * as parser from '@babel/parser';
import type * as types from '@babel/types';

// Only a helper's name is journaled, so that its text can be edited. That alone could not tell an
// edited request from a new one that was put before it, and which would take its answer. So a
// request keeps a fingerprint of the calls that opened it. If such a call is still in the code,
// word for word, and is not where the replay has got to, then it has been pushed aside.

const DEEPEST_STACK = 30;

/** A line of the authors' code that is on the stack. */
export interface Frame {
  file: string;
  line: number;
  /** It is only waiting for the frames above it. */
  isAsync: boolean;
}

/** How often each call occurs in the code, by the hash of its text. Journals hold this shape. */
export type Calls = Record<string, number>;

interface Site {
  hash: string;
  lines: [first: number, last: number];
}

export class CallSites {
  private readonly sources = new Map<string, string>();
  private readonly parsed = new Map<string, Site[]>();
  private counts: Map<string, number> | undefined;

  /** Reads a file as it was loaded. It is parsed only once a request needs that. */
  note(file: string): void {
    if (this.sources.has(file) || !/\.[cm]?[jt]s$/.test(file)) return;
    this.sources.set(file, readFileSync(file, 'utf8'));
  }

  framesHere(): Frame[] {
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = DEEPEST_STACK;
    const { stack = '' } = new Error();
    Error.stackTraceLimit = stackTraceLimit;
    return [...stack.matchAll(/at (async )?(?:[^\n(]*\()?(\/.+):(\d+):\d+\)?$/gm)]
      .map(([, async, file = '', line]) => ({ file, line: Number(line), isAsync: Boolean(async) }))
      .filter(({ file }) => this.sources.has(file));
  }

  /** Of the calls that start on a frame's line, the longest is the one with the request's text. */
  callsIn(frames: Frame[]): Calls {
    const sites = frames.flatMap(({ file, line, isAsync }) => {
      const starting = this.sitesOf(file).filter(({ lines }) => lines[0] === line);
      return isAsync ? [] : starting.slice(0, 1);
    });
    return Object.fromEntries(sites.map((site) => [site.hash, this.countOf(site.hash)]));
  }

  /** If a call occurs less often than it did, it has been edited, and that may be this one. */
  haveMoved(calls: Calls, frames: Frame[]): boolean {
    const here = frames.flatMap(({ file, line }) =>
      this.sitesOf(file).filter(({ lines: [first, last] }) => first <= line && line <= last),
    );
    return Object.entries(calls).some(
      ([call, count]) => !here.some((site) => site.hash === call) && this.countOf(call) >= count,
    );
  }

  private countOf(call: string): number {
    if (!this.counts) {
      this.counts = new Map();
      for (const site of [...this.sources.keys()].flatMap((file) => this.sitesOf(file))) {
        this.counts.set(site.hash, (this.counts.get(site.hash) ?? 0) + 1);
      }
    }
    return this.counts.get(call) ?? 0;
  }

  private sitesOf(file: string): Site[] {
    const sites = this.parsed.get(file) ?? sitesIn(this.sources.get(file) ?? '');
    this.parsed.set(file, sites);
    return sites;
  }
}

/** Every call, the longest first. Layout, quotes and trailing commas do not count. */
function sitesIn(source: string): Site[] {
  // Most builds open no request, and a helper cannot wait for an import.
  const require = createRequire(import.meta.url);
  const { parse }: typeof parser = require('@babel/parser');
  const { traverseFast }: typeof types = require('@babel/types');

  const sites: (Site & { length: number })[] = [];
  let file;
  try {
    file = parse(source, { sourceType: 'module', plugins: ['typescript', 'decorators'] });
  } catch {
    return [];
  }
  traverseFast(file, ({ type, loc }) => {
    if (type !== 'CallExpression' || !loc) return;
    const text = source.slice(loc.start.index, loc.end.index).replace(/[\s'",;]/g, '');
    const lines: Site['lines'] = [loc.start.line, loc.end.line];
    sites.push({ hash: hash('sha256', text).slice(0, 16), lines, length: text.length });
  });
  return sites.toSorted((left, right) => right.length - left.length);
}
