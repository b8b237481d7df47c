import { isListed, parseHostPattern } from './hosts';

test.each([
  ['erp.example', 'https://ERP.example./x', true],
  ['erp.example', 'https://erp.example.evil.example', false],
  ['erp.example', 'https://api.erp.example', false],
  ['*.erp.example', 'https://api.erp.example', true],
  ['*.erp.example', 'https://evilerp.example', false],
  ['erp.example:443', 'https://erp.example', true],
  ['erp.example:443', 'http://erp.example', false],
  ['bücher.example', 'https://xn--bcher-kva.example', true],
  ['::1', 'http://[0:0:0:0:0:0:0:1]:8080', true],
  ['[::1]:80', 'http://[::1]:8080', false],
])('%s lists %s: %s', (pattern, url, listed) => {
  expect(isListed([pattern], new URL(url))).toBe(listed);
});

test.each(['', '*', 'https://erp.example', 'erp.example/api', 'erp.example:99999', 'a b'])(
  '%j is no host',
  (text) => expect(parseHostPattern(text)).toBeUndefined(),
);
