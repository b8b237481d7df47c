import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '@penstock/test-harness';
import { build } from 'esbuild';
import { stableSpreads } from '../stable-spreads.mjs';

test('only the spreads that begin an object literal are changed', async () => {
  const file = join(scratchFolder(), 'sample.ts');
  writeFileSync(
    file,
    `export function sample(given: object) {
       const { ...copy } = given;
       return [{ ...{ ...copy }, a: 1 }, { a: 1, ...given }, [...'{ ...text }']];
     }`,
  );
  const { outputFiles } = await build({
    entryPoints: [file],
    write: false,
    plugins: [stableSpreads],
  });
  expect(outputFiles[0].text).toContain('const { ...copy } = given;');
  expect(outputFiles[0].text).toContain(
    '[{ ...void 0, ...{ ...void 0, ...copy }, a: 1 }, { a: 1, ...given }, [..."{ ...text }"]]',
  );
});
