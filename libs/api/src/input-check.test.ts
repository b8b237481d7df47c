import { z } from 'zod';
import { compileFormCheck, compileInputCheck } from './input-check';

const payment = z.discriminatedUnion('by', [
  z.object({ by: z.literal('card'), last4: z.string() }),
  z.object({ by: z.literal('bank'), iban: z.string(), days: z.int() }),
]);
const size = z.union([z.literal('auto'), z.number().min(1)]);
const pair = { prefixItems: [{ type: 'string' }, {}], items: false, minItems: 2, maxItems: 2 };

test.each([
  [z.string().nullable(), 5, ['a: This must be text or null.']],
  [z.email().nullable(), 'x', ['a: This must be a mail address.']],
  [size, true, ['a: This must be "auto" or a number.']],
  [size.nullable(), 'big', ['a: This must be "auto" or a number or null.']],
  [z.array(size), [0, 2, 0], ['a[0]: This must be at least 1.', 'a[2]: This must be at least 1.']],
  [
    payment,
    { by: 'bank', days: 1.5 },
    ['a.iban: This is missing.', 'a.days: This must be a whole number.'],
  ],
  [payment.nullable(), { by: 'cash' }, ['a.by: This must be "card" or "bank".']],
  [payment, 7, ['a: This must be an object.']],
  [z.object({ n: z.number() }).meta({ id: 'N' }).nullable(), {}, ['a.n: This is missing.']],
  [
    { oneOf: [{ minimum: 1 }, { maximum: 9 }] },
    5,
    ['a: This fits more than one of its alternatives.'],
  ],
  [pair, ['x'], ['a: This must have at least 2 items.']],
  [pair, [1, 2, 3], ['a: This must have at most 2 items.', 'a[0]: This must be text.']],
  [z.object({ 'km/h': z.literal(5) }), { 'km/h': 6 }, ['a["km/h"]: This must be 5.']],
  [z.object({ 'due-by': z.string() }), {}, ['a["due-by"]: This is missing.']],
  [z.object({ 7: z.string().min(2) }), { 7: 'x' }, ['a.7: This must have at least 2 characters.']],
])('a value is told only what is wrong with it (%#)', (schema, value, expected) => {
  const check = compileInputCheck(schema instanceof z.ZodType ? z.toJSONSchema(schema) : schema);
  expect(check(value, 'a').map(({ path, message }) => `${path}: ${message}`)).toEqual(expected);
});

const digits = Array.from({ length: 13 }, (_, index) => index);

test.each([
  [{ enum: ['air', 'road', 'sea'] }, 'rail', 'This must be "air", "road" or "sea".'],
  [{ enum: ['air'] }, 'rail', 'This must be "air".'],
  [{ enum: digits }, 99, 'This must be one of the 13 choices, such as 0 or 1.'],
  [{ pattern: '^\\d{5}$' }, '12', 'This must be 5 digits.'],
  [{ pattern: '^(a|b)$' }, 'c', 'This does not have the right form.'],
  [{ pattern: '^(a|b)$', examples: ['a'] }, 'c', 'This must be written like a.'],
  [{ multipleOf: 5 }, 7, 'This must be a multiple of 5.'],
  [{ uniqueItems: true }, [1, 1], 'This must not have the same item twice.'],
])('a person is told in plain words what does not fit %j', (schema, value, message) => {
  expect(compileFormCheck(schema)(value)).toEqual([{ path: 'input', message }]);
});

test('a program is told every choice', () => {
  expect(compileInputCheck({ enum: digits })(99)[0].message).toMatch(/be 0, 1, .* 11 or 12\.$/);
});
