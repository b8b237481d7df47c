/** A path or template that cannot be read. The message says how to fix it. */
export class SyntaxFault extends Error {}

export interface Path {
  /** As it was written. */
  text: string;
  segments: [string, ...string[]];
  /** A first segment in quotes is always a member of the data, even if it is `$now` or `vars`. */
  startsQuoted: boolean;
  /** The positions of the segments that were written as `[0]`, and so surely mean a list. */
  listLevels: number[];
  /** The segments that were written with no brackets. */
  plainNames: string[];
}

const SEGMENT = /(?<dot>\.)?(?<name>[^.[\]]+)|\[(?<index>\d+)\]|\[(?<quoted>"(?:[^"\\]|\\.)*")\]/y;

/** Reads `order.items.0.sku`, `order.items[0].sku` or `headers["x.y"]`. */
export function parsePath(text: string): Path {
  const segments: string[] = [];
  const listLevels: number[] = [];
  const plainNames: string[] = [];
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
    if (match?.name !== undefined) plainNames.push(segment);
    segments.push(segment);
    at = SEGMENT.lastIndex;
  }

  const [first, ...rest] = segments;
  if (first === undefined) throw new SyntaxFault('A path cannot be empty.');
  const startsQuoted = text.startsWith('[');
  return { text, segments: [first, ...rest], startsQuoted, listLevels, plainNames };
}

/** Gives `undefined` for text that is no path. */
export function tryParsePath(text: string): Path | undefined {
  try {
    return parsePath(text);
  } catch (error) {
    if (error instanceof SyntaxFault) return undefined;
    throw error;
  }
}

/** The name of the variable that a path such as `$vars.MAX` reads. */
export function variableAt(text: string): string | undefined {
  const [root, name] = (text.startsWith('$vars') && tryParsePath(text)?.segments) || [];
  return root === '$vars' ? name : undefined;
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

/** Writes the segments that follow the start of a path, such as `.items[0]["x.y"]`. */
export function printSegments(segments: string[], isIndex: (level: number) => boolean): string {
  const printed = segments.map((segment, level) => {
    if (isIndex(level)) return `[${segment}]`;
    return /^[\p{L}_][\p{L}\p{N}_]*$/u.test(segment)
      ? `.${segment}`
      : `[${JSON.stringify(segment)}]`;
  });
  return printed.join('');
}
