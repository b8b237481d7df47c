import { chain, interpret, nodes, SEEDED } from '@penstock/test-harness';
import fc from 'fast-check';
import { fromFirstEdition } from '..';

const transform = (...set) => ({ id: 'transform', type: 'transform', config: { set } });
const inFirstEdition = (definition, input) =>
  interpret(fromFirstEdition(definition), input, {
    edition: 1,
    isStored: true,
    variables: { MAX: '1' },
  });

test("a missing source leaves its target, and $vars is the input's member", async () => {
  const graph = chain(
    transform({ target: 'freight', from: 'row.freight' }, { target: 'max', from: '$vars.MAX' }),
  );
  const { output } = await inFirstEdition(graph, { freight: 0, $vars: { MAX: 7 } });
  expect(output).toEqual({ freight: 0, $vars: { MAX: 7 }, max: 7 });
});

test('times of day have no order', async () => {
  const conditions = { field: 'at', op: 'gte', value: '17:00' };
  const run = await inFirstEdition(chain({ id: 'late', type: 'if', config: { conditions } }), {
    at: '18:30',
  });
  expect(run.reasons).toEqual(['Cannot decide "late": at is "18:30", not a number or a date']);
});

test('a backslash before {{ is text in every template, and constants stay as they are', async () => {
  const text = '\\{{name}}';
  const fields = {
    value: { template: text },
    'a.b': { template: text },
    template: { value: text },
  };
  const inner = chain(
    transform({ target: 'item', map: { items: 'items', as: 'each', fields } }),
    nodes.request('https://erp.example', {
      method: 'POST',
      headers: { to: text },
      body: { value: [text] },
    }),
    nodes.status(text),
    nodes.emit('E', { payload: { message: text } }),
    { id: 'say', type: 'notify', config: { text, parseMode: 'plain' } },
    { id: 'think', type: 'agent', config: { prompt: text } },
    { id: 'ask', type: 'approval', config: { title: text, message: text } },
  );
  const run = await inFirstEdition(chain(nodes.forEach(inner, { saveAs: 'lines' })), {
    name: 'Ada',
    items: [1],
  });
  expect(run).toMatchObject({
    output: { lines: [[{ value: '\\Ada', 'a.b': '\\Ada', template: text }]] },
    requests: [{ headers: { to: '\\Ada' }, body: JSON.stringify({ value: ['\\Ada'] }) }],
    statusEntries: [{ name: '\\Ada' }],
    emittedEvents: [{ payload: { message: text } }],
    actions: [
      { options: { text: '\\Ada' } },
      { options: { prompt: '\\Ada' } },
      { options: { title: '\\Ada', message: '\\Ada' } },
    ],
  });
});

test('any template of edition 1 loads, and gives the text that it gave then', async () => {
  const templates = fc.string({
    unit: fc.constantFrom('\\', '\\', '{', '}', 'x', '{{a}}', '{{a}}'),
  });
  for (const template of fc.sample(templates, { ...SEEDED, numRuns: 500 })) {
    const pieces = template.split('{{a}}');
    if (pieces.some((piece) => piece.includes('{{'))) continue;
    const graph = chain(transform({ target: 'text', template }));
    expect((await inFirstEdition(graph, { a: 'A' })).output.text).toBe(pieces.join('A'));
    expect((await interpret(graph, { a: 'A' })).status).toBe('SUCCEEDED');
  }
});
