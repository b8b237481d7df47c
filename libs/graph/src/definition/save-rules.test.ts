import { chain, interpret, nodes } from '@penstock/test-harness';
import { checkDefinition, compileGraph } from '..';

const alone = (type, config) => chain({ id: 'n', type, config });
const when = (conditions) => alone('if', { conditions });
const assign = (source) => alone('transform', { set: [{ target: 'a', ...source }] });
const request = (config) =>
  chain(nodes.request('https://erp.example', { method: 'POST', ...config }));

function expectRefusedButLoaded(definition, at, ...hints) {
  const { violations } = checkDefinition(definition);
  expect(violations.map(({ path }) => path)).toEqual([`nodes[0].config.${at}`]);
  for (const hint of hints) expect(violations[0].message).toContain(hint);
  expect(compileGraph(definition).entry.id).toBe(definition.nodes[0].id);
}

const PATHS = [
  ['conditions.field', (field) => when({ field, op: 'exists' })],
  ['conditions.not.valueFrom', (valueFrom) => when({ not: { field: 'a', op: 'lte', valueFrom } })],
  ['set[0].from', (from) => assign({ from })],
  [
    'set[0].compute.args[1][0].from',
    (from) => assign({ compute: { op: 'sum', args: [1, [{ from }]] } }),
  ],
  [
    'set[0].map.fields.b.from',
    (from) => assign({ map: { items: 'a', as: 'x', fields: { b: { from } } } }),
  ],
  ['items', (items) => chain(nodes.forEach(chain(nodes.set('a', 1)), { items }))],
  ['payloadFrom', (payloadFrom) => chain(nodes.emit('E', { payloadFrom }))],
  ['inputFrom', (inputFrom) => chain(nodes.child('other', { inputFrom }))],
  ['until', (until) => alone('wait', { until })],
  [
    'matchFrom',
    (matchField) => alone('apply-order-status', { matchField, statusTag: 'a', name: 'b' }),
  ],
];

describe.each(PATHS)('the path at %s', (at, graphWith) => {
  test('cannot start with vars.', () => {
    expectRefusedButLoaded(graphWith('vars.MAX'), at, '$vars.MAX', '$root.vars.MAX');
  });

  test.each([
    ['secrets.TOKEN', '$root.secrets.TOKEN'],
    ['$vars', '$vars.NAME'],
    ['email|trim', 'no filter'],
  ])('cannot be %s', (path, hint) => expectRefusedButLoaded(graphWith(path), at, hint));
});

test.each([
  ['$vars.MAX', 'can be read, but not set'],
  ['vars.MAX', '["vars"].MAX'],
])('%s is no target', (target, hint) => {
  expectRefusedButLoaded(assign({ target, value: 1 }), 'set[0].target', hint);
});

test("a stored path that starts with vars. goes on reading the input's member", async () => {
  const stored = assign({ compute: { op: 'add', args: [{ from: 'vars.MAX' }, 1] } });
  const options = { variables: { MAX: '1' }, isStored: true };
  expect((await interpret(stored, { vars: { MAX: 7 } }, options)).output.a).toBe(8);
});

test.each([
  ['lte', '1,000', 'can never hold with "1,000"'],
  ['lte', '$100', 'can never hold'],
  ['gt', 'n/a', 'can never hold'],
  ['gte', null, 'can never hold'],
  ['lt', true, 'can never hold'],
  ['lt', [1], 'can never hold'],
  ['lt', '2027-02-30', 'can never hold'],
  ['lt', '25:00', 'can never hold'],
  ['lte', '{{vars.MAX}}', 'valueFrom: $vars.MAX'],
  ['lte', '{{limit}}', 'valueFrom: limit'],
  ['eq', '{{vars.MAX}}', 'valueFrom: $vars.MAX'],
  ['ne', '$vars.MAX', 'valueFrom: $vars.MAX'],
  ['nin', ['{{vars.MAX}}'], 'valueFrom: $vars.MAX'],
  ['in', [], 'empty list'],
])('%s %j is refused at its value', (op, value, hint) => {
  expectRefusedButLoaded(when({ field: 'a', op, value }), 'conditions.value', hint);
});

test('a variable never equals true', () => {
  const definition = when({ field: '$vars.ON', op: 'eq', value: true });
  expectRefusedButLoaded(definition, 'conditions.value', 'A variable is text');
});

test.each([
  ['lte', 1000],
  ['lte', ' 1000.50'],
  ['lte', '2027-03-01'],
  ['lte', '17:00'],
  ['eq', null],
  ['eq', '1,000'],
  ['contains', '{{name}}'],
  ['nin', []],
])('%s %j is saved', (op, value) => {
  expect(checkDefinition(when({ field: 'a', op, value })).violations).toEqual([]);
});

test.each([
  ['set[0].template', (template) => assign({ template })],
  ['message', (message) => alone('fail', { message })],
  ['url', (text) => request({ url: `https://erp.example/${text}` })],
  ['headers.to', (to) => request({ headers: { to } })],
  ['body', (to) => request({ body: { lines: [{ to }] } })],
  ['about', (about) => alone('notify', { text: 'Hi', parseMode: 'plain', about })],
  ['until', (until) => alone('wait', { until })],
])('a filter in the template at %s is refused', (at, graphWith) => {
  expectRefusedButLoaded(graphWith('{{email | trim}}'), at, '{{email | trim}}', '\\{{');
});

test.each([
  '{{trim(email)}}',
  '{{a + b}}',
  '{{a ?? b}}',
  '{{a?.b}}',
  '{{#if a}}',
  '{{items.*.sku}}',
])('%s is refused', (template) =>
  expectRefusedButLoaded(assign({ template }), 'set[0].template', 'only names a value'),
);

test.each([
  '{{row.First Name}}',
  '{{row.Price (USD)}}',
  '{{a.#text}}',
  '{{a["b | c"]}}',
  '{{x-id}}',
  '{{vars.MAX}}',
])('%s is saved', (template) =>
  expect(checkDefinition(assign({ template })).violations).toEqual([]),
);

test('a fault of shape still keeps a graph from loading', () => {
  expect(() => compileGraph(when({ field: 'vars.A', op: 'exists', value: 1 }))).toThrow(
    'true or false',
  );
});

test('a validate that continues is saved with a warning', () => {
  const inner = chain({ ...nodes.atLeast(1), onError: 'continue' });
  expect(checkDefinition(chain(nodes.forEach(inner)))).toEqual({
    violations: [],
    warnings: [
      expect.stringContaining(
        'nodes[0].config.definition.nodes[0].onError: With "continue", a run passes even if it breaks this rule',
      ),
    ],
  });
  expect(checkDefinition(chain({ ...nodes.set('a', 1), onError: 'continue' })).warnings).toEqual(
    [],
  );
});
