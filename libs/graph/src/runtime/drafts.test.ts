import { printJson } from '@penstock/json';
import { chain, interpret, nodes } from '@penstock/test-harness';

const transform = (id, ...set) => ({ id, type: 'transform', config: { set } });
const first = nodes.set('a.x', 1, 'first');
const last = nodes.set('a.y', 2, 'last');

test('a step that fails takes back what it wrote, and members keep their order', async () => {
  const failing = transform(
    'failing',
    { target: 'a.x', value: 'changed' },
    { target: 'a.x', value: 'changed again' },
    { target: 'a.y', value: 'added' },
    { target: 'a.z', value: 'added' },
    { target: 'b', from: 'a' },
    { target: 'a.x.below', value: 1 },
  );
  const aborted = await interpret(chain(first, failing));
  expect(aborted.output).toEqual({ a: { x: 1 } });

  const handled = { ...failing, onError: 'continue' };
  const run = await interpret(chain(first, handled, nodes.set('a.z', 3, 'between'), last));
  expect(printJson(run.output)).toBe('{"a":{"x":1,"z":3,"y":2}}');
});

test.each([{ maxPayloadBytes: 200 }, { maxRecordBytes: 200 }])(
  'a write that meets the limit %j is taken back',
  async (limits) => {
    const run = await interpret(chain(first, nodes.set('a.y', 'y'.repeat(190))), {}, { limits });
    expect(run).toMatchObject({ status: 'FAILED', path: ['first', 'set'] });
    expect(run.output).toEqual({ a: { x: 1 } });
  },
);

test('copies, events and explanations keep the values of their moment', async () => {
  const check = { id: 'check', type: 'if', config: { conditions: { field: 'a', op: 'exists' } } };
  const after = async (node) => interpret(chain(first, node, last));

  const copied = await after(transform('copy', { target: 'b', from: 'a' }));
  expect(copied.output).toEqual({ a: { x: 1, y: 2 }, b: { x: 1 } });
  const emitted = await after(nodes.emit('Seen', { payloadFrom: '$root' }));
  expect(emitted.emittedEvents[0].payload).toEqual({ a: { x: 1 } });
  expect((await after(check)).steps[1].output.decidedBy[0].actual).toEqual({ x: 1 });
});

test('neither a constant nor the data around a for-each is written to', async () => {
  const inner = chain(
    transform('reset', { target: 'b', value: { n: 0 } }),
    transform(
      'count',
      { target: 'b.n', compute: { op: 'add', args: [{ from: 'b.n' }, { from: 'a.x' }] } },
      { target: 'a.x', value: 10 },
    ),
  );
  const config = { items: 'list', as: 'item', definition: inner, resultFrom: 'b.n', saveAs: 'ns' };
  const run = await interpret(chain(first, { id: 'each', type: 'for-each', config }, last), {
    list: [1, 2],
  });
  expect(run.output).toEqual({ list: [1, 2], a: { x: 1, y: 2 }, ns: [1, 1] });
});

test.each([
  ['continue', { x: 1, reply: expect.objectContaining({ status: 500 }), y: 2 }],
  ['abort', { x: 1 }],
])('with onError %s, the data after a refused request is as promised', async (onError, a) => {
  const config = { method: 'GET', url: 'https://erp.example/', saveAs: 'a.reply' };
  const graph = chain(first, { id: 'ask', type: 'http-request', config, onError }, last);
  const answer = () => ({ status: 500, headers: {}, body: null });
  expect((await interpret(graph, {}, { answer })).output).toEqual({ a });
});

test('an object that is written to keeps a member named __proto__', async () => {
  const run = await interpret(chain(first, last), '{"a":{"__proto__":{"z":3}}}');
  expect(printJson(run.output)).toBe('{"a":{"__proto__":{"z":3},"x":1,"y":2}}');
});
