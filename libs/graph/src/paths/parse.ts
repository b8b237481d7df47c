/** A path or template that cannot be read. The message says how to mend it. */
export class SyntaxFault extends Error {}

export interface Path {
  /** As it was written. */
  text: string;
  segments: [string, ...string[]];
  /** A first segment in quotes is always a member of the data, even if it is `$now` or `vars`. */
  startsQuoted: boolean;
  /** The positions of the segments that were written as `[0]`, and so surely mean a list. */
  listLevels: number[];
}

const SEGMENT = /(?<dot>\.)?(?<name>[^.[\]]+)|\[(?<index>\d+)\]|\[(?<quoted>"(?:[^"\\]|\\.)*")\]/y;

/** Reads `order.items.0.sku`, `order.items[0].sku` or `headers["x.y"]`. */
export function parsePath(text: string): Path {
  const segments: string[] = [];
  const listLevels: number[] = [];
  let at = 0;
  while (at < text.length) {
    SEGMENT.lastIndex = at;
    const match = SEGMENT.exec(text)?.groups;
    const segment = match && segmentOf(match, at === 0);
    if (segment === undefined) {
      throw new SyntaxFault(
        `The path cannot be read from character ${at + 1} on. ` +
          'Write it like order.items[0].sku or headers["x.y"].',
      );
    }
    if (match?.index !== undefined) listLevels.push(segments.length);
    segments.push(segment);
    at = SEGMENT.lastIndex;
  }

  const [first, ...rest] = segments;
  if (first === undefined) throw new SyntaxFault('A path cannot be empty.');
  return { text, segments: [first, ...rest], startsQuoted: text.startsWith('['), listLevels };
}

function segmentOf(match: Record<string, string | undefined>, first: boolean): string | undefined {
  const { dot, name, index, quoted } = match;
  if (quoted !== undefined) return unquote(quoted);
  if (index !== undefined) return index;
  const dotted = dot !== undefined;
  return dotted === first ? undefined : name;
}

function unquote(quoted: string): string | undefined {
  try {
    return String(JSON.parse(quoted));
  } catch {
    return undefined;
  }
}

/** The index that a segment names in a list, if it names one. */
export function indexOf(segment: string): number | undefined {
  return /^\d+$/.test(segment) ? Number(segment) : undefined;
}
