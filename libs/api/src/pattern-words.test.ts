import { patternInWords } from './pattern-words';

test.each([
  ['^\\d{5}$', 'be 5 digits'],
  ['^\\d\\d:\\d\\d$', 'be 2 digits, then ":", then 2 digits'],
  ['^[0-9]{5}-?[0-9]{3}$', 'be 5 digits, then an optional "-", then 3 digits'],
  ['^SO-\\d+$', 'be "SO-", then 1 or more digits'],
  ['^[A-Z]{2}[A-Z\\d]{11,30}$', 'be 2 capital letters, then 11 to 30 capital letters or digits'],
  ['^[a-zA-Z][a-z0-9]*$', 'be a letter, then any number of small letters or digits'],
  ['^\\+55.*', 'start with "+55"'],
  ['.*\\.pdf$', 'end with ".pdf"'],
  ['^\\d\\$', 'start with a digit, then "$"'],
  ['\\d', 'contain a digit'],
])('%s must %s', (pattern, words) => {
  expect(patternInWords(pattern)).toBe(words);
});

test.each(['', '^$', '^(?!0)\\d{4}$', '^a|b$', '^[^0-9]+$', '^\\w+$', '^a.b$', '^a+$', '^a\\.*$'])(
  '%j is not put into words',
  (pattern) => {
    expect(patternInWords(pattern)).toBeUndefined();
  },
);
