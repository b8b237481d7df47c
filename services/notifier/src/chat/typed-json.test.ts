import { typedJson } from './typed-json';

test.each([
  ['{“to”: “a”}', '{"to": "a"}'],
  ['```json\n{"to": "a"}\n```', '{"to": "a"}'],
  ['`{"to": "a"}`', '{"to": "a"}'],
  ['{"note": "say “yes”"}', '{"note": "say “yes”"}'],
  ['He said “no”', 'He said “no”'],
  ['{“to”: ', '{“to”: '],
])('%j is read as %j', (typed, read) => expect(typedJson(typed)).toBe(read));
