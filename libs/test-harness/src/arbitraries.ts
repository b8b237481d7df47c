import fc from 'fast-check';

/** For `fc.assert`: the same cases on every run. */
export const SEEDED = { seed: 20_270_301, numRuns: 300 };

const digits = (most: number) =>
  fc.stringMatching(new RegExp(`^[1-9][0-9]{0,${most}}$`), { size: 'max' });

/**
 * Numbers that a double changes, and some that it does not, each in a form that prints as written.
 */
const numberText = fc.oneof(
  fc.integer().map(String),
  fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
  digits(40),
  fc.tuple(digits(20), digits(20)).map(([whole, part]) => `-${whole}.${part}1`),
  fc.constantFrom('9007199254740993', '1e400', '-2.5E-400', '-0'),
);

/** Any UTF-16 at all: NUL, lone surrogates, quotes, and what looks like a number. */
const stringText = fc
  .oneof(
    fc.string({ unit: fc.nat(0xffff).map((code) => String.fromCharCode(code)) }),
    fc.string({
      unit: fc.constantFrom('"', '\\', '\0', '\ud800', '[', '{{', '12345678901234567890'),
    }),
    fc.string({ unit: 'grapheme' }),
  )
  .map((text) => JSON.stringify(text));

/** JavaScript moves members that are named like indexes, so those are left out. */
const nameText = fc
  .oneof(stringText, fc.constantFrom('"__proto__"', '"constructor"', '"toJSON"'))
  .filter((name) => !/^"\d+"$/.test(name));

const texts = fc.letrec<{ value: string; object: string }>((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(numberText, stringText, fc.constantFrom('null', 'true', 'false')),
    fc.array(tie('value'), { maxLength: 4 }).map((elements) => `[${elements.join()}]`),
    tie('object'),
  ),
  object: fc
    .uniqueArray(fc.tuple(nameText, tie('value')), { maxLength: 4, selector: ([name]) => name })
    .map((members) => `{${members.map((member) => member.join(':')).join()}}`),
}));

/** The compact text of an awkward JSON object, which must come out exactly as it went in. */
export const payloadText = texts.object;
