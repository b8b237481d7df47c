import { EXACT_MARK, ExactNumber, type Json } from './value';

/** Text that is not acceptable JSON. The message completes "The input …". */
export class JsonError extends Error {
  constructor(
    readonly kind: 'syntax' | 'depth',
    message: string,
  ) {
    super(message);
  }
}

/** Every decimal of this many digits survives the trip through a double. */
const SAFE_DIGITS = 15;

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const MINUS = 0x2d;

/**
 * Parses JSON without changing a number. A member named twice keeps its last value, and one named
 * `__proto__` is a member like any other.
 */
export function parseJson(text: string, { maxDepth = Infinity } = {}): Json {
  const inexact = scan(text, maxDepth);
  const value = parseNatively(text);
  return inexact.length === 0 ? value : parseKeeping(text, inexact);
}

/** Parses what Penstock itself printed from a `T`. The shape is trusted, and not checked. */
// oxlint-disable-next-line typescript/no-unnecessary-type-parameters -- the caller names the shape
export function parseOwnJson<T>(text: string): T {
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- only our own services write it
  return parseJson(text) as T;
}

/** Reads a JSON number: as a double where that loses nothing, and otherwise as written. */
export function parseNumber(text: string): number | ExactNumber {
  const value = Number(text);
  if (Object.is(value, -0)) return new ExactNumber(text);
  if (String(value) === text) return value;

  const digits = text.replace(/e.*|\D/gi, '');
  const size = Math.abs(value);
  const inRange = size === 0 ? Number(digits) === 0 : size > 1e-300 && size < 1e21;
  return digits.length <= SAFE_DIGITS && inRange ? value : new ExactNumber(text);
}

function parseNatively(text: string): Json {
  try {
    return JSON.parse(text);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const cause = error.message.replace(
      /(?: in JSON)? at position (\d+).*/,
      (_, position: string) => ` at ${lineAndColumn(text, Number(position))}`,
    );
    throw new JsonError('syntax', `is not valid JSON: ${cause.toWellFormed()}`);
  }
}

function lineAndColumn(text: string, position: number): string {
  const lines = text.slice(0, position).split('\n');
  return `line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`;
}

type Span = [start: number, end: number];

/** One pass that enforces the depth, and finds the numbers that `JSON.parse` would change. */
function scan(text: string, maxDepth: number): Span[] {
  const inexact: Span[] = [];
  let depth = 0;
  let at = 0;
  while (at < text.length) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      at = endOfString(text, at);
    } else if (code === MINUS || isDigit(code)) {
      const start = at;
      let plain = code !== MINUS;
      for (at++; isNumberPart(text.charCodeAt(at)); at++) {
        plain &&= !isExponentMark(text.charCodeAt(at));
      }
      const surelySafe = plain && at - start <= SAFE_DIGITS;
      if (!surelySafe && parseNumber(text.slice(start, at)) instanceof ExactNumber) {
        inexact.push([start, at]);
      }
    } else {
      if (isCloser(code)) depth--;
      else if (isOpener(code) && ++depth > maxDepth) {
        throw new JsonError('depth', `is nested deeper than the limit of ${maxDepth} levels`);
      }
      at++;
    }
  }
  return inexact;
}

function endOfString(text: string, openingQuote: number): number {
  let quote = text.indexOf('"', openingQuote + 1);
  while (quote !== -1) {
    let backslashes = 0;
    while (text.charCodeAt(quote - backslashes - 1) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
    quote = text.indexOf('"', quote + 1);
  }
  return text.length;
}

const isDigit = (code: number) => code >= 0x30 && code <= 0x39; // 0 to 9
const isExponentMark = (code: number) => code === 0x65 || code === 0x45; // e E
const isOpener = (code: number) => code === 0x7b || code === 0x5b; // { [
const isCloser = (code: number) => code === 0x7d || code === 0x5d; // } ]
const isNumberPart = (code: number) =>
  isDigit(code) || code === 0x2e || code === 0x2b || code === MINUS || isExponentMark(code); // . +

function parseKeeping(text: string, inexact: Span[]): Json {
  let marked = '';
  let copied = 0;
  for (const [start, end] of inexact) {
    marked += `${text.slice(copied, start)}"${EXACT_MARK}${text.slice(start, end)}"`;
    copied = end;
  }
  return JSON.parse(marked + text.slice(copied), (_, value: unknown) =>
    typeof value === 'string' && value.startsWith(EXACT_MARK)
      ? new ExactNumber(value.slice(EXACT_MARK.length))
      : value,
  );
}
