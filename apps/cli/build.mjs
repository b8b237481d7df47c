import { chmodSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

mkdirSync('dist', { recursive: true });
for (const name of readdirSync('dist')) if (name !== 'bench') rmSync(`dist/${name}`);

// Our own libraries are bundled, so the package depends on nothing unpublished.
await build({
  entryPoints: { penstock: 'apps/cli/src/main.ts' },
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
