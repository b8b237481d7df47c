import { chain, nodes } from '@penstock/test-harness';
import { planExport } from './plan';

const definition = chain(nodes.atLeast(1));

test.each([
  ['cart.pre', []],
  ['event.Paid', [{ key: 'g', trigger: 'event.Paid', definition }]],
])("a file's spelt-out gate stays only while it is right, on %s", (trigger, revised) => {
  const exported = {
    resource: { kind: 'graph', name: 'g' },
    contentJson: JSON.stringify({ key: 'g', trigger, definition }),
  };
  const file = {
    path: 'g.yaml',
    content: { key: 'g', trigger: 'cart.pre', gate: true, definition },
  };
  expect(planExport([exported], [file]).revisions.map(({ after }) => after)).toEqual(revised);
});
