import { SEEDED } from '@penstock/test-harness';
import fc from 'fast-check';
import { Scrubber } from './scrubber';

function scrubberOf(...secrets) {
  const scrubber = new Scrubber();
  for (const secret of secrets) scrubber.add(secret);
  return scrubber;
}

const json = (text) => JSON.stringify(text).slice(1, -1);
const base64 = (text, alphabet = 'base64') => Buffer.from(text).toString(alphabet);
const form = (text) => new URLSearchParams({ '': text }).toString().slice(1);
const query = (text) => new URL(`http://host/?${encodeURIComponent(text)}`).search.slice(1);
const secret = fc
  .string({ unit: fc.constantFrom(...`aZ09 "'!\\/+%&=\n.*é`.split(''), '😀'), minLength: 4 })
  .map((middle) => `s${middle}t`);

test.each([
  ['as written', (text) => text],
  ['percent-encoded', encodeURIComponent],
  ['percent-encoded twice', (text) => encodeURIComponent(encodeURIComponent(text))],
  [
    'in lower-case hex',
    (text) => encodeURIComponent(text).replace(/%../g, (hex) => hex.toLowerCase()),
  ],
  ['in a form', form],
  ['JSON-escaped', json],
  ['JSON-escaped twice', (text) => json(json(text))],
  [
    'JSON-escaped as PHP does',
    (text) => json(text).replaceAll('/', '\\/').replaceAll('é', '\\u00e9'),
  ],
  ['XML-escaped', (text) => text.replaceAll('&', '&amp;').replaceAll('"', '&quot;')],
  [
    'with character references',
    (text) => text.replace(/\W/gu, (each) => `&#x${each.codePointAt(0).toString(16)};`),
  ],
  ['in base64', base64],
  ['in wrapped base64', (text) => base64(text).replace(/.{3}(?=.)/g, '$&\r\n')],
  ['in base64, percent-encoded', (text) => encodeURIComponent(base64(text))],
  ['in base64 of a form', (text) => base64(form(text))],
  ['in base64 of a query', (text) => base64(query(text))],
  ["in base64 of a form's JSON", (text) => base64(form(json(text)))],
])('a secret is scrubbed %s', (_, encode) => {
  fc.assert(
    fc.property(secret, (value) => {
      expect(scrubberOf(value).text(`<${encode(value)}>`)).toBe('<[redacted]>');
    }),
    { ...SEEDED, numRuns: 100 },
  );
});

test('a secret is scrubbed from the middle of base64, at any alignment', () => {
  fc.assert(
    fc.property(
      secret,
      fc.string(),
      fc.constantFrom('base64', 'base64url'),
      (value, before, alphabet) => {
        expect(scrubberOf(value).text(base64(`${before}${value}!`, alphabet))).toContain(
          '[redacted]',
        );
      },
    ),
    SEEDED,
  );
});

test('a value is scrubbed in its names, strings and numbers', () => {
  expect(
    scrubberOf('hunter2', '48151623').value({ hunter2: ['is hunter2', 48_151_623, 7, null] }),
  ).toEqual({
    '[redacted]': ['is [redacted]', '[redacted]', 7, null],
  });
});

test.each(['é/"\\'.repeat(2048), 'aB3/'.repeat(2048)])(
  'the longest secret is scrubbed',
  (value) => {
    expect(scrubberOf(value).text(`<${json(value)}>`)).toBe('<[redacted]>');
  },
);

test("a secret is scrubbed as parsed JSON and as a header's name, and a short one spares other numbers", () => {
  const scrubber = scrubberOf('{ "pw": "x" }', 'AbCdEf', '1234');
  expect(scrubber.lowerCaseText('abcdef')).toBe('[redacted]');
  expect(scrubber.value({ key: { pw: 'x' }, total: 12_345, pin: 1234 })).toEqual({
    key: '[redacted]',
    total: 12_345,
    pin: '[redacted]',
  });
});

test('a run of backslashes does not make scrubbing backtrack', () => {
  const text = `a${'\\'.repeat(200)}`;
  expect(scrubberOf(`a${'\\'.repeat(60)}b`).text(text)).toBe(text);
});

test('a secret is scrubbed from a form in Latin-1, and from UTF-8 that was read as windows-1252', () => {
  expect(scrubberOf('pä ss').text('key=p%E4+ss&a=1')).toBe('key=[redacted]&a=1');
  expect(scrubberOf('pa€ss').text('<paâ‚¬ss>')).toBe('<[redacted]>');
});
