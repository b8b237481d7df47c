import { ExactNumber } from '@penstock/json';
import fc, { type Arbitrary } from 'fast-check';

// Data, predicates and graphs over the same few names, so that they meet each other often.

const name = fc.constantFrom('a', 'b', 'list');

const path = fc.oneof(
  { arbitrary: name, weight: 4 },
  fc.constantFrom('a.b', 'list.0', 'list[1].a', 'list.length', 'item', 'item.a', 'a.constructor'),
  fc.constantFrom('$now', '$error.message', '$run.id', '$event.id', '$element', '["a.b"]'),
);

const target = fc.constantFrom('a', 'b', 'a.b', 'list.0', 'list.9.a', 'list.length', 'b.c.d');

const scalar = fc.oneof(
  fc.integer({ min: -2, max: 3 }),
  fc.constantFrom<unknown>(null, true, 0.1, '', '2', ' 1.50 ', '1,5', 'A', '..', '2027-03-01'),
  fc.constantFrom<unknown>(
    '\0\ud800\n',
    new ExactNumber('9007199254740993'),
    new ExactNumber('1e9999'),
  ),
);

const value = fc.oneof(
  { arbitrary: scalar, weight: 3 },
  fc.array(fc.oneof(scalar, fc.dictionary(name, scalar)), { maxLength: 3 }),
  fc.dictionary(name, scalar),
);

export const data = fc.dictionary(name, value, { minKeys: 2 });

const optional = (shape: Record<string, Arbitrary<unknown>>, ...requiredKeys: string[]) =>
  fc.record(shape, { requiredKeys });

const comparison = fc.constantFrom('eq', 'ne', 'contains');

const ordered = fc.oneof(
  fc.integer({ min: -2, max: 3 }),
  fc.constantFrom<unknown>(' 1.50 ', '2027-03-01', '17:00', new ExactNumber('9007199254740993')),
);

const leaf = fc.oneof(
  optional(
    { field: path, op: comparison, value, ignoreCase: fc.boolean() },
    'field',
    'op',
    'value',
  ),
  fc.record({ field: path, op: fc.constantFrom('gt', 'gte', 'lt', 'lte'), value: ordered }),
  fc.record({
    field: path,
    op: fc.constantFrom('eq', 'lt', 'in', 'nin', 'regex'),
    valueFrom: path,
  }),
  fc.record({
    field: path,
    op: fc.constantFrom('in', 'nin'),
    value: fc.array(scalar, { minLength: 1 }),
  }),
  fc.record({ field: path, op: fc.constantFrom('exists', 'empty'), value: fc.boolean() }),
  fc.record({ formula: fc.constantFrom('a * 2 > b', 'list.exists(x, x == a)', '!b') }),
  fc.record({ field: path, op: fc.constant('regex'), value: fc.constantFrom('^\\d+$', 'a|', '') }),
);

export const { predicate } = fc.letrec((tie) => {
  const parts = fc.array(tie('predicate'), { minLength: 1, maxLength: 3 });
  return {
    predicate: fc.oneof(
      { maxDepth: 3 },
      { arbitrary: leaf, weight: 4 },
      fc.record({ all: parts }),
      fc.record({ any: parts }),
      fc.record({ not: tie('predicate') }),
      fc.record({ field: path, op: fc.constantFrom('some', 'every'), where: tie('predicate') }),
    ),
  };
});

const placeholder = fc.oneof(path, fc.constant('vars.V')).map((each) => `{{${each}}}`);
const template = fc
  .array(fc.oneof(placeholder, fc.constant('x')), { maxLength: 3 })
  .map((parts) => parts.join(''));

const { source } = fc.letrec((tie) => ({
  computation: fc.record({
    op: fc.constantFrom(
      'add',
      'subtract',
      'multiply',
      'divide',
      'round',
      'min',
      'max',
      'sum',
      'count',
    ),
    args: fc.tuple(tie('operand'), tie('operand')),
  }),
  operand: fc.oneof(
    { maxDepth: 2 },
    fc.integer({ min: -2, max: 400 }),
    fc.record({ from: path }),
    fc.constant([]),
    tie('computation'),
  ),
  source: fc.oneof(
    { maxDepth: 2 },
    fc.record({ from: path }),
    fc.record({ value }),
    fc.record({ template }),
    fc.record({
      formula: fc.constantFrom('sum(list) % 2', 'coalesce(a, [b])', 'concat(a, $vars.V)'),
    }),
    fc.record({ compute: tie('computation') }),
    fc.record({
      map: optional(
        {
          items: path,
          as: fc.constant('item'),
          fields: fc.dictionary(name, tie('source')),
          where: predicate,
        },
        'items',
        'as',
        'fields',
      ),
    }),
  ),
}));

const assignment = fc
  .tuple(target, source)
  .map(([to, from]) => Object.assign({ target: to }, from));

const CONFIGS: Record<string, Arbitrary<unknown>> = {
  validate: optional({ conditions: predicate, message: template }, 'conditions'),
  rules: fc.record({
    rules: fc.array(
      optional(
        {
          code: name,
          conditions: predicate,
          severity: fc.constant('warning'),
          each: fc.constant({ items: 'list', as: 'item' }),
          field: template,
        },
        'code',
        'conditions',
      ),
      { minLength: 1, maxLength: 2 },
    ),
  }),
  'decision-table': fc.record({
    inputs: path.map((from) => [{ name: 'in', type: 'number', from }]),
    outputs: target.map((to) => [{ name: 'out', type: 'text', target: to }]),
    hit: fc.constantFrom('first', 'all'),
    rows: fc.constant([{ in: '< 2', out: 'low' }, { out: 'any' }]),
  }),
  if: fc.record({ conditions: predicate }),
  switch: fc.record({
    cases: fc.tuple(fc.record({ label: fc.constant('then'), when: predicate })),
  }),
  transform: optional(
    { set: fc.array(assignment, { maxLength: 3 }), unset: fc.array(target) },
    'set',
  ),
  'set-status': fc.record({ statusTag: name, name: template }),
  'emit-event': optional({ eventType: name, payloadFrom: path }, 'eventType'),
  fail: fc.record({ message: template }),
  'http-request': optional(
    {
      method: fc.constant('POST'),
      url: fc
        .tuple(fc.constantFrom('https://erp.example/', '{{vars.V}}'), template)
        .map((parts) => parts.join('')),
      headers: fc.record({ 'x-note': template }),
      body: fc.oneof(placeholder, fc.dictionary(name, template)),
      bodyType: fc.constantFrom('json', 'form'),
      saveAs: target,
    },
    'method',
    'url',
  ),
};

const IDS = ['n0', 'n1', 'n2', 'n3'];

function graphOf(configs: Record<string, Arbitrary<unknown>>): Arbitrary<unknown> {
  const onError = fc.constantFrom('abort', 'continue', 'continue', 'continue');
  const node = (id: string) =>
    fc.oneof(
      ...Object.entries(configs).map(([type, config]) =>
        fc.record({ id: fc.constant(id), type: fc.constant(type), config, onError }),
      ),
    );
  const line = ['start', ...IDS].slice(0, -1).map((from, index) => ({ from, to: IDS[index] }));
  // One more edge, which may close a cycle or be one that its node cannot take.
  const detour = optional(
    {
      from: fc.constantFrom(...IDS),
      to: fc.constantFrom(...IDS),
      branch: fc.constantFrom('then', 'unknown', 'success'),
    },
    'from',
    'to',
  );
  return fc.record({
    nodes: fc.tuple(fc.constant({ id: 'start', type: 'start' }), ...IDS.map(node)),
    edges: fc.option(detour, { freq: 2 }).map((edge) => (edge ? [...line, edge] : line)),
  });
}

const loop = optional(
  {
    items: fc.constantFrom('list', 'a'),
    as: fc.constant('item'),
    definition: graphOf(CONFIGS),
    resultFrom: path,
    saveAs: target,
    concurrency: fc.constantFrom(1, 3),
  },
  'items',
  'as',
  'definition',
);

const quiet = graphOf(
  Object.fromEntries(
    Object.entries(CONFIGS).filter(([type]) =>
      /^(?:validate|rules|set-status|emit-event)$/.test(type),
    ),
  ),
);

/** Only one branch writes, since two could not be saved if they shared a path. */
const parallel = fc.tuple(quiet, graphOf(CONFIGS)).map((graphs) => ({
  branches: graphs.map((graph, index) => ({ name: `b${index}`, definition: graph })),
}));

/** Graphs of every node type. Most pass the save checks. */
export const definition = graphOf({ ...CONFIGS, 'for-each': loop, parallel });
