import { chain, interpret, nodes } from '@penstock/test-harness';
import { checkDefinition } from '../definition/check';

const FORM = 'application/x-www-form-urlencoded';
const INPUT = { name: 'A & <B>', fields: { a: 1 }, document: '<a>1</a>', bell: '\u0007' };

const graphOf = (label, body, bodyType) =>
  chain(
    nodes.request('https://erp.example', {
      method: 'POST',
      headers: { 'Content-Type': label },
      body,
      ...(bodyType && { bodyType }),
    }),
  );

test.each([
  [FORM, { name: '{{name}}' }, undefined, 'name=A+%26+%3CB%3E'],
  [`${FORM.toUpperCase()}; charset=UTF-8`, '{{fields}}', undefined, 'a=1'],
  ['text/xml', '<name>{{name}}</name>', undefined, '<name>A &amp; &lt;B&gt;</name>'],
  ['application/soap+xml; action="{{name}}"', '{{document}}', undefined, '<a>1</a>'],
  ['application/xml', '<all>{{document}}</all>', 'text', '<all><a>1</a></all>'],
  ['text/csv', 'name\n{{name}}', undefined, 'name\nA & <B>'],
  ['application/x-ndjson', '{{fields}}\n', undefined, '{"a":1}\n'],
  ['application/vnd.api+json', { name: '{{name}}' }, undefined, '{"name":"A & <B>"}'],
  ['text/plain', { a: 1 }, undefined, '{"a":1}'],
  ['application/vnd.erp', { a: 1 }, 'json', '{"a":1}'],
])('under %s, the body %j with the bodyType %s is sent as %j', async (label, body, type, sent) => {
  expect((await interpret(graphOf(label, body, type), INPUT)).requests[0].body).toBe(sent);
});

test.each([
  [FORM, '{{name}}'],
  ['text/xml', '{{fields}}'],
  ['text/xml', '<a>{{bell}}</a>'],
])('under %s, the value in %s fails the step', async (label, body) => {
  expect(await interpret(graphOf(label, body), INPUT)).toMatchObject({
    errorClass: 'invalid_value',
    requests: [],
  });
});

test.each([
  ['application/xml', { a: 1 }, undefined, 'body'],
  [FORM, 'a={{name}}', undefined, 'body'],
  ['multipart/form-data', { a: 1 }, undefined, 'body'],
  ['multipart/form-data', { a: 1 }, 'form', 'bodyType'],
  [FORM, { a: 1 }, 'json', 'bodyType'],
  ['application/json', { a: 1 }, 'form', 'bodyType'],
  ['application/json; charset=utf-16', { a: 1 }, undefined, 'Content-Type'],
  ['text/plain; charset=klingon', 'x', 'text', 'Content-Type'],
  ['{{vars.TYPE}}', { a: 1 }, undefined, 'Content-Type'],
])('under %s, the body %j with the bodyType %s is refused at %s', async (label, body, type, at) => {
  const definition = graphOf(label, body, type);
  expect(checkDefinition(definition).violations).toMatchObject([
    { path: expect.stringContaining(at) },
  ]);
  // One that is stored already still runs.
  const stored = { isStored: true, variables: { TYPE: 'application/json' } };
  expect((await interpret(definition, INPUT, stored)).requests).toHaveLength(1);
});

test('a run of the first edition sends the body that it always did', async () => {
  const { requests } = await interpret(graphOf(FORM, '{{name}}'), INPUT, { edition: 1 });
  expect(requests).toMatchObject([{ body: '"A & <B>"', isForm: false }]);
});
