import { chain, interpret, nodes } from '@penstock/test-harness';
import { checkDefinition, variablesIn } from '..';
import { approvalNode } from './approval';

const node = (type, config) => ({ id: 'n', type, config });
const APPLY = { statusTag: 'ok', name: 'Now {{state}}' };
const AT = '2027-03-01T09:00:00.000Z';

test.each([
  ['wait', { durationMs: 0 }, {}, { durationMs: 0 }],
  ['wait', { until: '2027-03-01T06:00-03:00' }, {}, { until: AT }],
  ['wait', { until: 'order.due' }, { order: { due: '2027-03-01 09:00:00' } }, { until: AT }],
  ['wait', { until: '{{day}}T09:00Z' }, { day: '2027-03-01' }, { until: AT }],
  [
    'set-subject-key',
    { key: 'k', from: 'n' },
    '{"n":9007199254740993}',
    { key: 'k', value: '9007199254740993' },
  ],
  ['set-subject-key', { key: 'k', from: 'n' }, { n: 0 }, { key: 'k', value: '0' }],
  [
    'call-pipeline',
    { pipeline: 'p' },
    { a: 1 },
    { pipeline: 'p', handler: 'run', input: { a: 1 } },
  ],
  [
    'apply-order-status',
    APPLY,
    { externalCode: 'e\u0301', state: 'paid' },
    { key: 'externalCode', value: '\u00e9', entry: { statusTag: 'ok', name: 'Now paid' } },
  ],
  [
    'apply-order-status',
    { ...APPLY, matchField: 'erpId', identifierFrom: 'ref' },
    { erpId: 7, ref: 12 },
    { key: 'erpId', value: '7', entry: { statusTag: 'ok', name: 'Now ', identifier: 12 } },
  ],
])('%s with %j asks for its action', async (kind, config, input, action) => {
  expect((await interpret(chain(node(kind, config)), input)).actions).toEqual([
    { kind, ...action },
  ]);
});

test.each([
  ['wait', { until: 'due' }, {}, 'missing_value'],
  ['wait', { until: 'due' }, { due: '01/03/2027' }, 'invalid_value'],
  ['set-subject-key', { key: 'k', from: 'n' }, { n: '' }, 'missing_value'],
  ['set-subject-key', { key: 'k', from: 'n' }, { n: { a: 1 } }, 'invalid_value'],
  ['set-subject-key', { key: 'k', from: 'n' }, { n: 'a\0b' }, 'invalid_value'],
  ['apply-order-status', APPLY, { externalCode: null }, 'missing_value'],
  ['apply-order-status', { ...APPLY, identifierFrom: 'ref' }, { externalCode: 1 }, 'missing_value'],
  ['call-pipeline', { pipeline: 'p', inputFrom: 'list' }, { list: [] }, 'invalid_value'],
])('%s with %j fails on %j, and asks for nothing', async (type, config, input, errorClass) => {
  expect(await interpret(chain(node(type, config)), input)).toMatchObject({
    errorClass,
    actions: [],
  });
});

test.each([
  ['wait', {}, 'nodes[0].config'],
  ['wait', { durationMs: 1, until: AT }, 'nodes[0].config'],
  ['wait', { durationMs: -1 }, 'nodes[0].config.durationMs'],
  ['wait', { until: '2027-02-30' }, 'nodes[0].config.until'],
  ['wait', { until: 'next monday' }, 'nodes[0].config.until'],
  ['wait', { until: '{{secrets.A}}' }, 'nodes[0].config.until'],
  ['apply-order-status', { ...APPLY, matchField: 'a..b' }, 'nodes[0].config.matchFrom'],
  ['emit-event', { eventType: 'Paid ' }, 'nodes[0].config.eventType'],
])('%s with %j is refused at save', (type, config, path) => {
  expect(checkDefinition(chain(node(type, config))).violations).toMatchObject([{ path }]);
});

test("a child's output is saved, and an immediate status is also one of the run's", async () => {
  const definition = chain(nodes.child('p'), nodes.status('A', { immediate: true }));
  const run = await interpret(definition, {}, { act: () => ({ runId: 'r', output: { b: 2 } }) });
  expect(run).toMatchObject({ output: { fromChild: { b: 2 } }, statusEntries: [{ name: 'A' }] });
  expect(run.actions.map(({ kind }) => kind)).toEqual(['call-pipeline', 'write-status']);
});

test('the variables of a definition are found wherever a template can be', () => {
  const inner = chain(nodes.post('{{vars.BASE}}/a', { list: ['{{ vars["TOKEN-2"] }}'] }));
  expect(variablesIn(chain(nodes.forEach(inner), nodes.set('a', 'vars.NOT {{')))).toEqual([
    'BASE',
    'TOKEN-2',
  ]);
});

test("an editor gets an approval's branches, though its actions are bare ids", () => {
  const config = { title: 'Now?', actions: ['ship', { id: 'hold' }] };
  expect(approvalNode.draftBranches(config)).toEqual(['ship', 'hold', 'expired']);
});
