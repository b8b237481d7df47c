import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

mkdirSync('dist', { recursive: true });
// The folders in it are other projects' builds.
for (const entry of readdirSync('dist', { withFileTypes: true })) {
  if (entry.isFile()) rmSync(`dist/${entry.name}`);
}

// Our own libraries are bundled, so the package depends on nothing unpublished.
await build({
  entryPoints: {
    penstock: 'apps/cli/src/main.ts',
    client: 'libs/client/src/index.ts',
    sdk: 'libs/sdk/src/index.ts',
    testing: 'libs/test-kit/src/index.ts',
    'worker-host': 'libs/worker/src/host/main.ts',
  },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  packages: 'external',
  sourcemap: true,
  logLevel: 'warning',
});
chmodSync('dist/penstock.js', 0o755);

// What an author's editor reads. No declaration in these two names another library of ours.
rmSync('dist/types', { recursive: true, force: true });
const tsc = ['node_modules/typescript/bin/tsc', '--project', 'apps/cli/tsconfig.types.json'];
execFileSync(process.execPath, tsc, { stdio: 'inherit' });
for (const name of readdirSync('dist/types')) {
  if (name !== 'sdk' && name !== 'test-kit') rmSync(`dist/types/${name}`, { recursive: true });
}
