import { chmodSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

mkdirSync('dist', { recursive: true });
// The folders in it are other projects' builds.
for (const entry of readdirSync('dist', { withFileTypes: true })) {
  if (entry.isFile()) rmSync(`dist/${entry.name}`);
}

// Our own libraries are bundled, so the package depends on nothing unpublished.
await build({
  entryPoints: { penstock: 'apps/cli/src/main.ts', client: 'libs/client/src/index.ts' },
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
