import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Tests and benchmarks are run from the repository's root. */
export const ROOT = process.cwd();

export const COMMAND = join(ROOT, 'dist/penstock.js');

export function scratchFolder(): string {
  return mkdtempSync(join(tmpdir(), 'penstock-'));
}

/** This process's environment, without the settings that would change what is being tested. */
export function cleanEnv(): Record<string, string | undefined> {
  const isOurs = (name: string) => /^(?:PENSTOCK_(?!TOOLS_DIR)|OTEL_|FORCE_COLOR)/.test(name);
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !isOurs(name)));
}
