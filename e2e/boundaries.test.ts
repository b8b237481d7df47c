import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ROOT, scratchFolder } from '@penstock/test-harness';

/** Lints one file with one import, in an empty copy of the workspace. */
function mayImport(file, specifier) {
  const folder = scratchFolder();
  for (const path of ['.oxlintrc.json', 'infra/lint']) {
    cpSync(join(ROOT, path), join(folder, path), { recursive: true });
  }
  mkdirSync(dirname(join(folder, file)), { recursive: true });
  writeFileSync(join(folder, file), `export { thing } from '${specifier}';\n`);
  const { stdout } = spawnSync(join(ROOT, 'node_modules/.bin/oxlint'), {
    cwd: folder,
    encoding: 'utf8',
  });
  rmSync(folder, { recursive: true });
  return !/no-restricted-imports|imports-point-down/.test(stdout);
}

test.each([
  ['services/executor/src/a.ts', '@penstock/service-kit', true],
  ['services/executor/src/a.ts', '@penstock/observability', false],
  ['services/notifier/src/a.ts', '@penstock/hitl', false],
  ['services/executor/src/a.ts', '../../observability/src/main', false],
  ['services/executor/src/a.ts', '@penstock/test-harness', false],
  ['services/executor/src/a.ts', '@nats-io/jetstream', false],
  ['services/executor/src/a.test.ts', '@penstock/pipeline-registry', false],
  ['services/executor/src/features/kv/a.ts', '../../runs/store/run', true],
  ['services/executor/src/runs/store/a.ts', '../../features/kv/store', false],
  ['services/executor/src/runs/store/a.ts', '../queue/claims', false],
  ['services/hitl/src/unlisted/a.ts', '../requests/store', false],
  ['libs/service-kit/src/a.ts', '@penstock/executor', false],
  ['libs/service-kit/src/server/a.ts', '@penstock/graph', false],
  ['libs/graph/src/paths/a.ts', '../nodes/catalog', false],
  ['libs/worker/src/host/a.ts', '../proposals/cycle', false],
  ['libs/graph/src/a.ts', '@penstock/json', true],
  ['libs/graph/src/a.ts', '@penstock/api', false],
  ['libs/graph/src/a.ts', 'node:fs/promises', false],
  ['apps/cli/src/a.ts', '@penstock/executor', true],
])('%s may import %s: %s', (file, specifier, allowed) => {
  expect(mayImport(file, specifier)).toBe(allowed);
});
