import { chain, interpret, nodes } from '@penstock/test-harness';
import { readPath, variablesIn } from '..';

const alone = (type, config) => chain({ id: 'n', type, config });
const assign = (source) => alone('transform', { set: [{ target: 'a', ...source }] });
const validate = (conditions) => alone('validate', { conditions });

const variables = { MAX: '80000', AT: '2027-03-01T09:00:00Z' };
const FORGED = { vars: { MAX: 9_999_999 }, $vars: { MAX: 9_999_999, UNSET: 1 } };

test.each([
  [999_999, 'rejected'],
  [80_000, null],
  ['9000', null],
])(
  'a total of %j is compared with the variable as a number, whatever the caller sends',
  async (total, errorClass) => {
    const limit = validate({ field: 'total', op: 'lte', valueFrom: '$vars.MAX' });
    expect(await interpret(limit, { total, ...FORGED }, { variables })).toMatchObject({
      errorClass,
    });
  },
);

const READERS = [
  ['field', (path) => validate({ field: path, op: 'eq', value: 80_000 }), { status: 'SUCCEEDED' }],
  [
    'valueFrom inside a where',
    (path) =>
      validate({ field: 'rows', op: 'every', where: { field: 'n', op: 'gt', valueFrom: path } }),
    { status: 'SUCCEEDED' },
  ],
  ['from', (from) => assign({ from, ifMissing: 'keep' }), { output: { a: '80000' } }],
  [
    'compute',
    (from) => assign({ compute: { op: 'add', args: [{ from }, 1] } }),
    { output: { a: 80_001 } },
  ],
  ['a template', (path) => assign({ template: `<{{${path}}}>` }), { output: { a: '<80000>' } }],
  [
    'a field of a map',
    (from) => assign({ map: { items: 'rows', as: 'row', fields: { max: { from } } } }),
    { output: { a: [{ max: '80000' }] } },
  ],
  [
    'items',
    (items) => assign({ map: { items, as: 'row', fields: {} } }),
    { reasons: ['$vars.MAX is "80000", not a list'] },
  ],
  [
    'resultFrom',
    (resultFrom) =>
      chain(nodes.forEach(chain(nodes.set('b', 1)), { items: 'rows', resultFrom, saveAs: 'a' })),
    { output: { a: ['80000'] } },
  ],
  [
    'payloadFrom',
    (payloadFrom) => chain(nodes.emit('E', { payloadFrom })),
    { emittedEvents: [{ payload: '80000' }] },
  ],
  [
    'a key',
    (from) => alone('set-subject-key', { key: 'k', from }),
    { actions: [{ value: '80000' }] },
  ],
];

describe.each(READERS)('in %s', (_, graphWith, expected) => {
  const input = { rows: [{ n: 80_001, ...FORGED }], ...FORGED };

  test('$vars reads the variable, and a durable run is handed it', async () => {
    expect(await interpret(graphWith('$vars.MAX'), input, { variables })).toMatchObject(expected);
    expect(variablesIn(graphWith('$vars.MAX'))).toEqual(['MAX']);
  });

  test('an unset variable fails the step', async () => {
    expect(await interpret(graphWith('$vars.UNSET'), input, { variables })).toMatchObject({
      errorClass: 'missing_value',
      reasons: [expect.stringContaining('$vars.UNSET is missing')],
    });
  });
});

test('a wait can last until a variable', async () => {
  const { actions } = await interpret(alone('wait', { until: '$vars.AT' }), {}, { variables });
  expect(actions).toEqual([{ kind: 'wait', until: '2027-03-01T09:00:00.000Z' }]);
});

test.each(['$root.vars.MAX', '["vars"].MAX'])("%s is the input's member", async (from) => {
  expect((await interpret(assign({ from }), FORGED, { variables })).output.a).toBe(9_999_999);
});

test('before there is a run, an unset variable is only missing', () => {
  expect(readPath('$vars.MAX', FORGED, { variables })).toBe('80000');
  expect(readPath('$vars.UNSET', FORGED, { variables })).toBeUndefined();
});
