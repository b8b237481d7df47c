import { compileInputCheck } from '@penstock/api/input-check';
import { z } from 'zod';
import { admissionRuleOf, hasFinerRules } from './input-rules';

const faultsOf = (schema, value) =>
  compileInputCheck(admissionRuleOf(z.object({ a: schema })))({ a: value }).map(
    ({ path, message }) => `${path}: ${message}`,
  );

test.each([
  ['a URL', z.url(), 'nope', 'This must be a URL.'],
  ['a text that is to be a URL', z.string().url(), 'nope', 'This must be a URL.'],
  ['an address', z.email(), 'nope', 'This must be a mail address.'],
  ['a date', z.iso.date(), '2026-02-30', 'This must be a date such as 2027-03-01.'],
  ['a pattern', z.string().regex(/^a/), 'b', 'This does not have the right form, which is ^a.'],
  ['a length', z.string().min(2), '😀', 'at least 2 characters'],
  ['a trimmed text', z.string().trim(), 5, 'This must be text.'],
  ['a length beside a flag', z.string().max(1).regex(/a/i), 'AA', 'at most 1 character'],
])('what does not fit %s is refused before a run starts', (_, schema, value, message) => {
  expect(faultsOf(schema, value)).toEqual([expect.stringContaining(message)]);
});

test.each([
  ['a URL', z.url(), ' https://de.example/München '],
  ['an optional URL', z.url().nullish(), null],
  ['a trimmed text', z.string().trim().max(2), ' ok '],
  ['a trimmed text that may be missing', z.string().trim().max(2).optional(), ' ok '],
  ['a flag', z.string().regex(/^a/i), 'A'],
  ['a position', z.string().includes('b', { position: 2 }), 'a\nb'],
  ['a length', z.string().length(1), '😀'],
  ['a coerced number', z.coerce.number().max(5), '3'],
  ['a fallback', z.number().catch(1), 'none'],
  ['a fraction', z.number().multipleOf(0.01), 19.99],
])('what Zod accepts as %s is let in', (_, schema, value) => {
  expect([schema.safeParse(value).success, faultsOf(schema, value)]).toEqual([true, []]);
});

test.each([
  ['a refinement', z.string().refine(Boolean), true],
  ['a refinement of the whole', z.object({}).superRefine(() => {}), true],
  ['a refinement in a list', z.array(z.number().refine(Boolean).optional()), true],
  ['a pipe', z.string().pipe(z.string().min(2)), true],
  ['a transform', z.string().transform(Number), true],
  ['a coerced number', z.coerce.number(), true],
  ['a lookahead', z.string().regex(/^(?!a)/), true],
  ['a format that has no pattern', z.jwt(), true],
  ['a bound', z.number().positive(), false],
  ['a whole number', z.int().max(5), false],
  ['a length', z.string().min(1), false],
  ['a choice', z.enum(['a', 'b']).default('a'), false],
])('whether the worker is asked about %s', (_, schema, isAsked) => {
  expect(hasFinerRules(z.object({ a: schema }))).toBe(isAsked);
});
