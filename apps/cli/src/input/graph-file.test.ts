import { join } from 'node:path';
import { chain, nodes, scratchFolder, writeFiles } from '@penstock/test-harness';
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
