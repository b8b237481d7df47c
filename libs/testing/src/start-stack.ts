import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { Child, DataFolder, type DevFile } from '@penstock/local-stack';
import { TestStack } from './test-stack';

export interface TestStackOptions {
  /** The default is `features`. */
  features?: string;
  /**
   * Replays every run from its start at every step, which shows up code that cannot be replayed.
   */
  forceReplay?: boolean;
  /** Added to this process's environment, for the stack and the pipelines. */
  env?: Record<string, string>;
}

/** Starts a whole private Penstock that serves a features folder. It needs `penstock setup`. */
export async function startTestStack(options: TestStackOptions = {}): Promise<TestStack> {
  const { features = 'features', forceReplay, env } = options;
  if (!existsSync(features)) throw new Error(`There is no features folder ${resolve(features)}`);
  const root = dirname(createRequire(import.meta.url).resolve('penstock/package.json'));
  const folder = mkdtempSync(join(tmpdir(), 'penstock-'));
  const args = [
    'dev',
    '--empty',
    '--port',
    '0',
    '--data',
    join(folder, 'data'),
    '--features',
    resolve(features),
  ];
  const logFile = join(folder, 'output.log');
  const child = new Child(process.execPath, [join(root, 'dist/penstock.js'), ...args], {
    name: 'penstock dev',
    // If it were killed while it stops its own children, it would leave them running.
    timeoutMs: 100_000,
    env: { ...process.env, ...(forceReplay && { PENSTOCK_SUSPEND_AFTER_MS: '0' }), ...env },
    logFile,
  });
  const stop = async () => {
    await child.close();
    rmSync(folder, { recursive: true, force: true });
  };
  try {
    const readDev = (): DevFile => JSON.parse(readFileSync(join(folder, 'data/dev.json'), 'utf8'));
    await child.ready(async () => Boolean(readDev()));
    const { serviceKey } = new DataFolder(join(folder, 'data')).credentials();
    return new TestStack(readDev().url, readDev().apiKey, serviceKey, stop);
  } catch (error) {
    await stop();
    throw error;
  }
}
