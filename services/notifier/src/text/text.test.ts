import { escapeFor } from '@penstock/graph';
import { SEEDED, textInTelegram } from '@penstock/test-harness';
import fc from 'fast-check';
import { htmlOf } from './html';
import { parseText } from './parse';
import { plainText } from './spans';
import { splitSpans } from './split';

test.each([
  ['plain', '<b>*a*</b> & b', '&lt;b&gt;*a*&lt;/b&gt; &amp; b'],
  [
    'html',
    'a<b and c>d, <i>x < y</i> R&D &amp;',
    'a&lt;b and c&gt;d, <i>x &lt; y</i> R&amp;D &amp;',
  ],
  ['html', '<b>one <i>two</b> three</i>', '<b>one </b><i><b>two</b></i> three'],
  [
    'html',
    '<script>x</script> <ops@example.com>',
    '&lt;script&gt;x&lt;/script&gt; &lt;ops@example.com&gt;',
  ],
  [
    'html',
    '<a href="javascript:x">a</a><a href="https://a.example/?b&amp;c">b</a>',
    'a (javascript:x)<a href="https://a.example/?b&#38;c">b</a>',
  ],
  ['html', 'one<br>two\r\nthree<p>four</p>five', 'one\ntwo\nthree\n\nfour\n\nfive'],
  [
    'markdown',
    '# Hi\n\n**a** snake_case_name <b>\nnext',
    '<b>Hi</b>\n\n<b>a</b> snake_case_name &lt;b&gt;\nnext',
  ],
  ['markdown', '- a\n  1. b\n  2. c\n- `d<e`', '• a\n  1. b\n  2. c\n• <code>d&lt;e</code>'],
  [
    'markdown',
    '```\na\n  b\n```\n\n![chart](https://a.example/c.png)',
    '<pre>a\n  b</pre>\n\n<a href="https://a.example/c.png">chart</a>',
  ],
  ['markdown', '| a | b |\n| - | - |\n| 1 | 2 |', '<b>a</b> | <b>b</b>\n1 | 2'],
  [
    'html',
    'https://a.example/?a=1&region=2&timestamp',
    'https://a.example/?a=1&amp;region=2&amp;timestamp',
  ],
  [
    'html',
    '<blockquote expandable>a</blockquote><tg-emoji emoji-id="1">👍</tg-emoji>',
    '<i>a</i>\n\n👍',
  ],
  ['markdown', 'a | b | c\n-|-|-\n1 | | 3', '<b>a</b> | <b>b</b> | <b>c</b>\n1 |  | 3'],
  ['markdown', 'a\n```\n  "b"\n```', 'a\n\n<pre>  "b"</pre>'],
  ['markdown', '[ERROR]: timeout\nRetry', '[ERROR]: timeout\nRetry'],
  ['markdown', '[Call](tel:+123)', 'Call (tel:+123)'],
  [
    'markdown',
    `[a](${escapeFor('markdown', 'https://a.example/b_c')})`,
    '<a href="https://a.example/b_c">a</a>',
  ],
])('%s %j', (mode, text, html) => {
  expect(htmlOf(parseText(text, mode))).toBe(html);
});

const pieces = ['<b>', '</b>', '<i>', '<code>', '</code>', '<a href="https://a.example">', '</a>'];
const words = ['a<b', '&', '**', '_', '`', '[x](y)', '\\', '😀', '👩‍👩‍👧', 'é', 'word', '#', '"'];
const textOf = (...units) => fc.string({ unit: fc.constantFrom(...units), size: 'medium' });

test('any text is cut into well-formed parts that lose nothing and break no character', () => {
  const modes = fc.constantFrom('plain', 'html', 'markdown');
  const bare = (text) => text.replace(/\s/g, '');
  const property = fc.property(textOf(...pieces, ...words, ' ', '\n'), modes, (text, mode) => {
    const spans = parseText(text, mode);
    const shown = splitSpans(spans, 20).map((part) => textInTelegram(htmlOf(part)));
    expect(bare(shown.join(''))).toBe(bare(plainText(spans)));
    for (const part of shown) {
      expect(part.length).toBeLessThanOrEqual(20);
      expect(part.isWellFormed() && !/^\u200d|\u200d$/.test(part)).toBe(true);
    }
  });
  fc.assert(property, SEEDED);
});

test.each([
  ['html', '<b>', '</b>', 'bold'],
  ['markdown', '**', '**', 'bold'],
  ['markdown', '`', '`', 'code'],
])('a value that is escaped for %s reads as itself after %s', (mode, open, close, mark) => {
  const property = fc.property(textOf(...pieces, ...words, ' ', '\n'), (text) => {
    const marked = `${open}x${escapeFor(mode, text)}x${close}`;
    expect(parseText(marked, mode)).toEqual([{ text: `x${text}x`, marks: [mark] }]);
  });
  fc.assert(property, SEEDED);
});

test('no part has more styles than Telegram shows', () => {
  const parts = splitSpans(parseText('<b>a</b> '.repeat(250), 'html'), 4096);
  expect(parts.map((part) => part.filter(({ marks }) => marks).length)).toEqual([90, 90, 70]);
});
