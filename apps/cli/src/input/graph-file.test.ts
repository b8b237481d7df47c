import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { chain, nodes, ROOT, scratchFolder, writeFiles } from '@penstock/test-harness';
import { readGraphFile } from './graph-file';

const folder = scratchFolder();

test.each([
  [{ trigger: 'cart.pre' }, true, ['nodes[0].type']],
  [{ trigger: 'check', gate: true }, true, ['nodes[0].type']],
  [{ trigger: 'cart.pre', gate: false }, true, []],
  [{ trigger: 'cart.pre' }, false, []],
])('a wait in a file with %j, offline: %s', async (settings, offline, paths) => {
  writeFiles(folder, {
    'g.json': JSON.stringify({ key: 'g', ...settings, definition: chain(nodes.wait(1)) }),
  });
  const { violations } = await readGraphFile(join(folder, 'g.json'), { offline });
  expect(violations.map(({ path }) => path)).toEqual(paths);
});

test('every graph in the manual is valid', async () => {
  const pages = [
    'README.md',
    ...['graphs', 'requests', 'runs', 'events'].map((name) => `docs/${name}.md`),
  ];
  const text = pages.map((page) => readFileSync(join(ROOT, page), 'utf8')).join('\n');
  const graphs = [...text.matchAll(/```yaml\n((?:key|nodes):.*?)```/gs)].map(([, graph]) => graph);
  expect(graphs.length).toBeGreaterThan(2);
  for (const graph of graphs) {
    writeFiles(folder, { 'g.yaml': graph });
    const { violations, warnings } = await readGraphFile(join(folder, 'g.yaml'), { offline: true });
    expect({ graph, violations, warnings }).toEqual({ graph, violations: [], warnings: [] });
  }
});
