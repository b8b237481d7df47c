import { parseJson, printJson } from '@penstock/json';
import { chain, nodes } from '@penstock/test-harness';
import { checkDefinition, sameMeaning } from '..';

const check = (definition) => checkDefinition(parseJson(printJson(definition)));
const faultsOf = (definition) =>
  check(definition).violations.map(({ path, message }) => `${path}: ${message}`);
const alone = (type, config) => chain({ id: 'n', type, config });
const when = (conditions) => alone('if', { conditions });
const request = (config) =>
  alone('http-request', { method: 'POST', url: 'https://erp.example', ...config });
const assign = (source) => alone('transform', { set: [{ target: 'a', ...source }] });

test('every fault is reported at once, with the nearest valid name', () => {
  const definition = {
    nodes: [
      { id: 'start', type: 'start', onEror: 'abort' },
      {
        id: 'check',
        type: 'validate',
        config: { conditions: { field: 'a..b', op: 'equals' }, mesage: 'm' },
      },
      { id: 'route', type: 'swich' },
      { id: 'ask', type: 'if', config: { conditions: { field: 'a', op: 'exists' } } },
    ],
    edges: [
      { from: 'start', to: 'chek' },
      { from: 'ask', to: 'route', branch: 'than' },
    ],
  };
  expect(faultsOf(definition).toSorted()).toEqual([
    'edges[0].to: Unknown node "chek". Did you mean "check"?',
    'edges[1].branch: Unknown branch "than". Did you mean "then"?',
    'nodes[0].onEror: Unknown key "onEror". Did you mean "onError"?',
    'nodes[1].config.conditions.field: The path cannot be read from character 2 on. Write it like order.items[0].sku or headers["x.y"].',
    expect.stringContaining(
      'nodes[1].config.conditions.op: Unknown operator "equals". Did you mean "eq"?',
    ),
    'nodes[1].config.mesage: Unknown key "mesage". Did you mean "message"?',
    'nodes[2].type: Unknown node type "swich". Did you mean "switch"?',
  ]);
});

test('a fault in one member does not hide a fault across members', () => {
  expect(faultsOf(when({ field: 7, op: 'gte' }))).toEqual([
    'nodes[0].config.conditions.field: This must be text.',
    'nodes[0].config.conditions.value: "gte" needs either a value or a valueFrom.',
  ]);
});

test.each([
  [[], 'must be an object'],
  [{ nodes: [{ id: '', type: 'start' }] }, 'nodes[0].id: This cannot be empty'],
  [{ nodes: [{ id: 'a', type: 'constructor' }] }, 'Unknown node type "constructor"'],
  [chain({ id: 'a', type: 'start' }, { id: 'b', type: 'start' }), 'Keep one start node'],
  [{ nodes: [nodes.set('a', 1)], edges: [{ from: 'set', to: 'set' }] }, 'There is no entry'],
  [
    { nodes: [{ id: 'a', type: 'start' }], edges: [{ from: 'a', to: 'a', branch: 'error' }] },
    'only if its onError',
  ],
  [alone('validate'), 'config.conditions: This is required'],
  [when({ all: [{ field: 'a', op: 'exists' }], field: 'b' }), 'exactly one of'],
  [when({ field: 'a', op: 'some' }), 'conditions.where'],
  [when({ field: 'a', op: 'exists', value: 'yes' }), 'takes true or false'],
  [when({ field: 'a', op: 'regex', value: '(a)\\1' }), 'not an RE2 pattern'],
  [when({ field: 'a', op: 'regex', value: '(?=a)' }), 'not an RE2 pattern'],
  [assign({}), 'This has none'],
  [assign({ target: '$now', value: 1 }), 'can be read, but not set'],
  [assign({ target: 'a["constructor"]', value: 1 }), '"constructor" segment'],
  [assign({ template: 'Hi {{name' }), 'no "}}"'],
  [assign({ value: { key: '{{secrets.KEY}}' } }), 'only in an http-request'],
  [
    assign({ compute: { op: 'add', args: [{ op: 'mutliply', args: [] }] } }),
    'args[0].op: Unknown operation',
  ],
  [assign({ compute: { op: 'add', args: [{ form: 'a' }] } }), 'Did you mean "from"?'],
  [
    assign({ compute: { op: 'add', args: ['price'] } }),
    'args[0]: This must be a number, a { from }',
  ],
  [assign({ compute: { op: 'divide', args: [1] } }), 'takes at least 2'],
  [assign({ map: { items: 'a', as: 'b.c', fields: {} } }), 'map.as'],
  [
    assign({ map: { items: 'a', as: 'b', fields: parseJson('{"__proto__":{"value":1}}') } }),
    '"__proto__"',
  ],
  [alone('emit-event', { eventType: 'E', payload: {}, payloadFrom: 'a' }), 'not both'],
  [
    alone('for-each', { items: 'a', as: 'b', definition: alone('nope') }),
    'config.definition.nodes[0].type',
  ],
  [request({ url: '{{url}}' }), 'must start with http://'],
  [request({ url: '/orders' }), 'must start with http://'],
  [request({ url: 'https://{{host}}/orders' }), 'into its host'],
  [request({ url: 'https://erp.example{{path}}' }), 'into its host'],
  [request({ url: 'https://me:pw@erp.example' }), 'credentials'],
  [request({ url: 'ftp://erp.example', connection: 'erp' }), 'must start with http://'],
  [request({ url: 'https://erp.example/a/../b' }), '".." in its path'],
  [
    { ...when({ field: 'a', op: 'nope' }), edges: [{ from: 'n', to: 'n', branch: 'yes' }] },
    'Unknown branch',
  ],
  [request({ headers: { Host: 'other.example' } }), 'cannot be set'],
  [request({ method: 'GET', body: {} }), 'has no body'],
])('%j is refused', (definition, fault) => {
  expect(faultsOf(definition)).toContainEqual(expect.stringContaining(fault));
});

test('nodes are limited, those inside a for-each included', () => {
  const inner = chain(
    ...Array.from({ length: 1000 }, (_, index) => nodes.set('a', 1, `n${index}`)),
  );
  expect(faultsOf(inner)).toEqual([]);
  expect(faultsOf(alone('for-each', { items: 'a', as: 'b', definition: inner }))).toEqual([
    'nodes: There are 1001 nodes, more than the limit of 1000.',
  ]);
});

test('what people type for the same thing is taken', () => {
  const node = nodes.request('https://erp.example', {
    method: 'post',
    headers: { 'X-Version': 2 },
  });
  expect(faultsOf({ nodes: [{ ...node, name: null }], edges: null })).toEqual([]);
});

test('an unreachable node is a warning', () => {
  expect(check({ nodes: [{ id: 'start', type: 'start' }, nodes.set('a', 1)] })).toEqual({
    violations: [],
    warnings: ['nodes[1]: "set" is unreachable.'],
  });
});

describe('meaning', () => {
  const graph = chain({ id: 'start', type: 'start' }, nodes.set('a', { position: 1, b: 2 }));

  test('order, labels, layout and spelt-out defaults change nothing', () => {
    const reworded = {
      edges: [{ to: 'set', from: 'start', branch: null }],
      nodes: [
        { ...nodes.set('a', { b: 2, position: 1 }), position: { x: 1, y: 2 }, name: 'A label' },
        { type: 'start', id: 'start', onError: 'abort', config: {} },
      ],
    };
    expect(sameMeaning(graph, reworded)).toBe(true);
  });

  test("a value that happens to be named position is no node's layout", () => {
    const other = chain({ id: 'start', type: 'start' }, nodes.set('a', { position: 9, b: 2 }));
    expect(sameMeaning(graph, other)).toBe(false);
  });
});
