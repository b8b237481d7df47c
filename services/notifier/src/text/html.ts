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

function spanHtml({ text, marks = [], href }: Span): string {
  const escaped = text.replace(/[&<>]/g, (each) => NAMED[each] ?? each);
  // Telegram lets code hold no other style, and lie in none.
  const fixed = (['pre', 'code'] as const).find((mark) => marks.includes(mark));
  const shown = href
    ? marks.filter((mark) => mark !== 'pre' && mark !== 'code')
    : fixed
      ? [fixed]
      : marks;
  const styled = shown.reduce((inner, mark) => `<${TAGS[mark]}>${inner}</${TAGS[mark]}>`, escaped);
  return href ? `<a href="${escapeFor('html', href)}">${styled}</a>` : styled;
}
