import { escapeFor } from '@penstock/graph';
import type { Mark, Span } from './spans';

const TAGS: Record<Mark, string> = {
  bold: 'b',
  italic: 'i',
  underline: 'u',
  strike: 's',
  code: 'code',
  pre: 'pre',
  spoiler: 'tg-spoiler',
};

const NAMED: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

/** The HTML that Telegram takes, and mail too. Line breaks stay as they are. */
export function htmlOf(spans: Span[]): string {
  return spans.map(spanHtml).join('');
}

/** Telegram lets code hold no other style, and lie in none. */
export function shownMarks({ marks = [], href }: Span): Mark[] {
  if (href) return marks.filter((mark) => mark !== 'pre' && mark !== 'code');
  const fixed = (['pre', 'code'] as const).find((mark) => marks.includes(mark));
  return fixed ? [fixed] : marks;
}

function spanHtml(span: Span): string {
  const { text, href } = span;
  const escaped = text.replace(/[&<>]/g, (each) => NAMED[each] ?? each);
  const styled = shownMarks(span).reduce(
    (inner, mark) => `<${TAGS[mark]}>${inner}</${TAGS[mark]}>`,
    escaped,
  );
  return href ? `<a href="${escapeFor('html', href)}">${styled}</a>` : styled;
}
