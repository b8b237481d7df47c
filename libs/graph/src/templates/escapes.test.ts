import { chain, interpret, nodes } from '@penstock/test-harness';
import { variablesIn } from '..';

const assign = (template) =>
  chain({ id: 'n', type: 'transform', config: { set: [{ target: 'text', template }] } });

test.each([
  [String.raw`\{{name}}`, '{{name}}'],
  [String.raw`Hi \{{ email | trim }}, {{name}}`, 'Hi {{ email | trim }}, Ada'],
  [String.raw`\{{`, '{{'],
  [String.raw`\{{{{name}}}}`, '{{Ada}}'],
  [String.raw`C:\\{{name}}\a\\b`, String.raw`C:\Ada\a\\b`],
  [String.raw`\\\{{name}}`, String.raw`\{{name}}`],
  ['{{{name}}}', '{Ada}'],
])('%s gives %s', async (template, text) => {
  expect((await interpret(assign(template), { name: 'Ada' })).output.text).toBe(text);
});

test('escaped braces are sent as text, and read nothing', async () => {
  const graph = chain(nodes.post('https://erp.example', { greeting: '\\{{vars.NAME}}' }));
  expect((await interpret(graph)).requests[0].body).toBe('{"greeting":"{{vars.NAME}}"}');
  expect(variablesIn(graph)).toEqual([]);
});
