import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { printJson } from '@penstock/json';
import { scratchFolder } from '@penstock/test-harness';
import { readDocument } from './files';

const folder = scratchFolder();
afterAll(() => rmSync(folder, { recursive: true }));

async function read(name, content) {
  writeFileSync(join(folder, name), content);
  return printJson(await readDocument(join(folder, name)));
}

test.each([
  ['a.json', '\ufeff{\r\n  "id": 1234567890123456789\r\n}\r\n', '{"id":1234567890123456789}'],
  [
    'a.yaml',
    '\ufeffid: 1234567890123456789\r\nrate: 0.10000000000000000001\r\n',
    '{"id":1234567890123456789,"rate":0.10000000000000000001}',
  ],
  [
    'a.YML',
    'country: NO\nsince: 2027-03-01\nhalf: .5\nzip: "01310"',
    '{"country":"NO","since":"2027-03-01","half":0.5,"zip":"01310"}',
  ],
  [
    'a.yaml',
    '---\na: &base { x: 1 }\nb: { <<: *base, 007: y }',
    '{"a":{"x":1},"b":{"x":1,"007":"y"}}',
  ],
  ['a.yaml', '# Note\ra: 1\rb: 2\r', '{"a":1,"b":2}'],
  ['a.json', Buffer.from('\ufeff{"city":"São"}', 'utf16le'), '{"city":"São"}'],
  ['a.yaml', Buffer.from('\ufeffcity: São', 'utf16le').swap16(), '{"city":"São"}'],
  ['no-extension', 'a: 1', '{"a":1}'],
])('%s holding %j', async (name, content, json) => {
  expect(await read(name, content)).toBe(json);
});

test.each([
  ['a.json', '{\n  "a": 1,\n}', 'line 3, column 1'],
  ['a.yaml', Buffer.from('city: São Paulo', 'latin1'), 'not UTF-8'],
  ['a.yaml', 'a: 1\nzip: 01310', 'line 2: 01310 could be text or a number'],
  ['a.yaml', '\n', 'is empty'],
  ['a.yaml', 'a: .inf', '.inf could be text or a number'],
  ['a.yaml', 'message: {{order.id}}', 'line 1: a value that starts with "{{" must be in quotes'],
  ['a.yaml', 'a: 1\na: 2', 'must be unique'],
  ['a.yaml', 'a: 1\n---\nb: 2', 'line 2: a second document starts here'],
  ['a.yaml', 'a: *nowhere', 'not valid YAML'],
])('%s holding %j is refused', async (name, content, cause) => {
  await expect(read(name, content)).rejects.toThrow(cause);
});
