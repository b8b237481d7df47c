import { chmodSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { build } from 'esbuild';
import { rollup } from 'rollup';
import { dts } from 'rollup-plugin-dts';
import { stableSpreads } from './stable-spreads.mjs';

/** What users import, as `penstock/<name>`. */
const LIBRARIES = {
  client: 'libs/client/src/index.ts',
  sdk: 'libs/sdk/src/index.ts',
  testing: 'libs/testing/src/index.ts',
};

mkdirSync('dist', { recursive: true });
// The folders in it are other projects' builds, and only the console's is part of the package.
for (const entry of readdirSync('dist', { withFileTypes: true })) {
  if (entry.isFile()) rmSync(`dist/${entry.name}`);
}
writeFileSync('dist/.npmignore', '/*/\n!/console/\n');

// Our own libraries are bundled, so the package depends on nothing unpublished.
await build({
  entryPoints: {
    ...LIBRARIES,
    penstock: 'apps/cli/src/main.ts',
    'gate-thread': 'services/executor/src/gate/threads/main.ts',
    'worker-host': 'libs/worker/src/host-main.ts',
  },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  packages: 'external',
  plugins: [stableSpreads],
  sourcemap: true,
  // The maps are for stack traces. A second copy of the source would be a third of the package.
  sourcesContent: false,
  logLevel: 'warning',
});
chmodSync('dist/penstock.js', 0o755);

// So are their types, down to those that an entry point reaches.
const types = await rollup({
  input: LIBRARIES,
  external: (name) => !/^(?:\.|@penstock\/)/.test(name) && !isAbsolute(name),
  treeshake: { moduleSideEffects: 'no-external' },
  plugins: [dts({ tsconfig: 'apps/cli/tsconfig.types.json' })],
  onwarn(warning) {
    throw new Error(warning.message);
  },
});
// TypeScript 6 loads Node's types only where they are asked for.
await types.write({ dir: 'dist', banner: '/// <reference types="node" />' });
