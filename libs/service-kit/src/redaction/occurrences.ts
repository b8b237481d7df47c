import type { Found, Needles } from './needles';

interface Escaping {
  /** Matches one escape. */
  pattern: RegExp;
  decode: (escape: string) => string;
}

const XML_ENTITIES: Record<string, string> = {
  '&amp;': '&',
  '&lt;': '<',
  '&gt;': '>',
  '&quot;': '"',
  '&apos;': "'",
};

const characterOf = (code: number) => String.fromCodePoint(Math.min(code, 0x10ffff));

const MAY_BE_ESCAPED = /[%\\&\n]/;

const ESCAPINGS: Escaping[] = [
  {
    pattern: /%[0-7][\da-f]|%[c-f][\da-f](?:%[89ab][\da-f]){1,3}/gi,
    decode: (escape) => Buffer.from(escape.replaceAll('%', ''), 'hex').toString(),
  },
  {
    pattern: /\\(?:u[\dA-Fa-f]{4}|["\\/bfnrt])/g,
    decode: (escape) => String(JSON.parse(`"${escape}"`)),
  },
  {
    pattern: /&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[\dA-Fa-f]{1,6});/g,
    decode: (escape) => XML_ENTITIES[escape] ?? characterOf(Number(`0${escape.slice(2, -1)}`)),
  },
  // Base64 is often wrapped into lines.
  { pattern: /\r?\n/g, decode: () => '' },
];

/**
 * Finds where any of some strings stands in a text: as written, percent-encoded, JSON-escaped,
 * XML-escaped, wrapped, or under two such layers. Encoders differ in what they escape, so it is the text that is
 * decoded.
 */
export function occurrences(text: string, needles: Needles, layers = 2): Found[] {
  // Decoding never makes a text longer.
  if (text.length < needles.shortest) return [];
  const spans = needles.findIn(text);
  if (layers === 0 || !MAY_BE_ESCAPED.test(text)) return spans;

  for (const escaping of ESCAPINGS) {
    const decoded = text.replace(escaping.pattern, escaping.decode);
    const found = decoded === text ? [] : occurrences(decoded, needles, layers - 1);
    if (found.length === 0) continue;
    const origins = originsOf(text, escaping);
    for (const [start, end, needle] of found) {
      let last = origins[end] ?? text.length;
      // A line break after it has been decoded to nothing, and is no part of it.
      while (text[last - 1] === '\n' || text[last - 1] === '\r') last--;
      spans.push([
        origins[start] ?? 0,
        needle.endsWith('\n') ? (origins[end] ?? text.length) : last,
        needle,
      ]);
    }
  }
  return spans;
}

/** For each position in the decoded text, the position in the original that it came from. */
function originsOf(text: string, { pattern, decode }: Escaping): number[] {
  const origins: number[] = [];
  let at = 0;
  for (const { 0: escape, index } of text.matchAll(pattern)) {
    while (at < index) origins.push(at++);
    for (let unit = decode(escape).length; unit > 0; unit--) origins.push(index);
    at += escape.length;
  }
  while (at < text.length) origins.push(at++);
  return origins;
}
