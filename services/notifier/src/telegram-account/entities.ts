import type { tl } from '@mtcute/node';
import { shownMarks } from '../text/html';
import type { Span } from '../text/spans';

const ENTITIES = {
  bold: { _: 'messageEntityBold' },
  italic: { _: 'messageEntityItalic' },
  underline: { _: 'messageEntityUnderline' },
  strike: { _: 'messageEntityStrike' },
  code: { _: 'messageEntityCode' },
  pre: { _: 'messageEntityPre', language: '' },
  spoiler: { _: 'messageEntitySpoiler' },
} as const;

/** A message's styles as MTProto takes them: beside its plain text, counted in UTF-16 units. */
export function entitiesOf(spans: Span[]): tl.TypeMessageEntity[] {
  const entities: tl.TypeMessageEntity[] = [];
  let offset = 0;
  for (const span of spans) {
    const range = { offset, length: span.text.length };
    entities.push(...shownMarks(span).map((mark) => ({ ...ENTITIES[mark], ...range })));
    if (span.href) entities.push({ _: 'messageEntityTextUrl', url: span.href, ...range });
    offset += range.length;
  }
  return entities;
}
