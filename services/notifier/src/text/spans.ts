export type Mark = 'bold' | 'italic' | 'underline' | 'strike' | 'code' | 'pre' | 'spoiler';

/**
 * A piece of text in one style. A message is a flat list of these, so it can be cut anywhere, and
 * each provider's markup is written whole around each piece.
 */
export interface Span {
  text: string;
  marks?: Mark[];
  href?: string;
}

export const bold = (text: string): Span => ({ text, marks: ['bold'] });

export const code = (text: string): Span => ({ text, marks: ['code'] });

type Line = string | Span | (string | Span)[];

/** Joins lines, leaving out those that are false. */
export function lines(...all: (Line | false | null | undefined)[]): Span[] {
  return all
    .filter((line) => line !== false && line !== null && line !== undefined)
    .flatMap((line, index) => [...(index === 0 ? [] : ['\n']), line].flat())
    .map((each) => (typeof each === 'string' ? { text: each } : each));
}

/** `withUrls` spells out the links that their text does not show. */
export function plainText(spans: Span[], { withUrls = false } = {}): string {
  return spans
    .map(({ text, href }, index) => {
      if (!withUrls || !href || href === text) return text;
      // Where it can be left out, no bracket is there to be copied as part of the URL.
      const endsLine = spans[index + 1]?.text.startsWith('\n') ?? true;
      return endsLine ? `${text}: ${href}` : `${text} (${href})`;
    })
    .join('');
}

export function shortened(text: string, most: number): string {
  const line = text.replace(/\s+/g, ' ');
  return (line.length > most ? `${line.slice(0, most - 1)}…` : line).toWellFormed();
}
