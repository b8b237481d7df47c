import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { defineConfig } from 'vitest/config';

const { paths } = JSON.parse(readFileSync('tsconfig.base.json', 'utf8')).compilerOptions;
const alias = Object.entries(paths).map(([name, [file]]) => ({
  find: new RegExp(`^${name.replace('*', '(.*)')}$`),
  replacement: resolve(file.replace('*', '$1')),
}));

const SOURCES = '{apps,examples,libs,services}';
const globalSetup = 'libs/test-harness/src/global-setup.ts';

/** CONTRIBUTING.md says what belongs in each suite, and which command runs it. */
const SUITES = {
  unit: {
    include: [`${SOURCES}/**/*.test.ts`, 'e2e/manual/*.test.ts'],
    exclude: ['**/*.{integration,isolated}.test.ts', '**/node_modules/**'],
    maxWorkers: 2,
  },
  integration: {
    include: [
      '{apps,libs,services}/**/*.integration.test.ts',
      'e2e/*.test.ts',
      'e2e/agents/*.test.ts',
    ],
    exclude: ['**/*.isolated.test.ts', '**/node_modules/**'],
    globalSetup,
    // These tests often wait for a timer or a poll, so more files run at once than there are cores.
    maxWorkers: 4,
  },
  examples: { include: ['examples/**/*.integration.test.ts'], globalSetup, maxWorkers: 4 },
  replay: {
    include: [
      'services/executor/src/engines/graph/{runner,undo,event-waits}.integration.test.ts',
      'libs/sdk/src/helpers.integration.test.ts',
      'e2e/{access,agents/agents,console-api,people,stock-clients}.test.ts',
    ],
    globalSetup,
    maxWorkers: 3,
  },
  isolated: { include: [`{e2e,${SOURCES}}/**/*.isolated.test.ts`], maxWorkers: 2 },
  failures: { include: ['e2e/failures/*.test.ts'], maxWorkers: 2 },
  // A stack and a browser keep two cores busy.
  console: { include: ['e2e/console/*.test.ts'], globalSetup, timeoutMs: 300_000 },
  // Each file has the whole network namespace to itself.
  cluster: {
    include: ['e2e/cluster/*.test.ts'],
    exclude: ['**/apiserver.test.ts'],
    timeoutMs: 400_000,
  },
  apiserver: { include: ['e2e/cluster/apiserver.test.ts'], timeoutMs: 400_000 },
  upgrade: { include: ['e2e/upgrade/*.test.ts'] },
  package: { include: ['e2e/package/*.package.ts'], maxWorkers: 2 },
};

export default defineConfig({
  resolve: { alias },
  test: {
    globals: true,
    // A worker loads each library once, and not once for each file.
    isolate: false,
    projects: Object.entries(SUITES).map(([name, { timeoutMs = 120_000, ...suite }], index) => ({
      extends: true,
      test: {
        name,
        maxWorkers: 1,
        // A ceiling for a slow machine. No test measures speed.
        testTimeout: timeoutMs,
        hookTimeout: timeoutMs,
        sequence: { groupOrder: index },
        ...suite,
      },
    })),
  },
});
