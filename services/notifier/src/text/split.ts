import { plainText, type Span } from './spans';

/** Telegram shows no more than 100 styles in a message. */
const MOST_STYLES = 90;
/** A link's URL is not counted as text, and yet a request's size has a limit. */
const MOST_URL_LENGTH = 6000;

const graphemes = new Intl.Segmenter();

/**
 * Cuts a message into parts of at most `most` UTF-16 units: at a line's end if one is near, else
 * at a space, and never inside a character. No provider takes a blank part, so those are left out.
 */
export function splitSpans(spans: Span[], most: number): Span[][] {
  const rest = spans.filter(({ text }) => text !== '').toReversed();
  if (most === Infinity) return [rest.toReversed()];
  const text = plainText(spans);
  const parts: Span[][] = [];
  for (let start = 0; start < text.length;) {
    const length =
      text.length - start <= most ? most : cutIn(text.slice(start, start + most + 2), most);
    const part = take(rest, length);
    start += plainText(part).length;
    if (plainText(part).trim() !== '') parts.push(part);
  }
  return parts;
}

function cutIn(text: string, most: number): number {
  for (const gap of ['\n', ' ']) {
    const after = text.lastIndexOf(gap, most - 1) + 1;
    if (after > most / 2) return after;
  }
  const isInPair = /[\udc00-\udfff]/.test(text.charAt(most));
  return graphemes.segment(text).containing(most)?.index || most - Number(isInPair);
}

/** Takes up to so much text off a list that is in reverse order. */
function take(rest: Span[], length: number): Span[] {
  const part: Span[] = [];
  const left = { length, styles: MOST_STYLES, urls: MOST_URL_LENGTH };
  for (let span = rest.pop(); span; span = rest.pop()) {
    const { text, marks = [], href = '' } = span;
    part.push({ ...span, text: text.slice(0, left.length) });
    if (text.length > left.length) rest.push({ ...span, text: text.slice(left.length) });
    left.length -= text.length;
    left.styles -= marks.length + Number(href !== '');
    left.urls -= href.length;
    if (Object.values(left).some((room) => room <= 0)) break;
  }
  return part;
}
