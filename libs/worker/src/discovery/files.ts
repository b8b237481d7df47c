import { createHash } from 'node:crypto';
import { readFile, stat } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { glob } from 'tinyglobby';

/** What can change a build. Any other file counts only once some code imports it. */
const SOURCES = '**/*.{ts,mts,cts,tsx,js,mjs,cjs,md,yaml,yml}';

/** The sources in a features folder, by their paths in it, in order. A missing folder has none. */
export async function listSources(folder: string): Promise<string[]> {
  const found = await glob(SOURCES, { cwd: folder, ignore: ['**/node_modules'] });
  return found.toSorted();
}

/** The paths of the sources, and of those that code imports, in the folder or outside it. */
export function withImports(folder: string, sources: string[], imported: string[]): string[] {
  return [...new Set([...sources, ...imported.map((path) => relative(folder, path))])].toSorted();
}

/** Differs once one of the files has been written, added or removed. */
export async function fingerprintOf(folder: string, files: string[]): Promise<string> {
  const stamps = files.map(async (file) => {
    const found = await stat(join(folder, file)).catch(() => undefined);
    return `${file} ${found?.ino} ${found?.size} ${found?.ctimeMs}`;
  });
  return (await Promise.all(stamps)).join('\n');
}

/** The same wherever the same files lie. */
export async function contentHashOf(folder: string, files: string[]): Promise<string> {
  const hash = createHash('sha256');
  for (const file of files) {
    const bytes = await readFile(join(folder, file)).catch(() => Buffer.alloc(0));
    hash.update(`${file} ${bytes.length}\n`).update(bytes);
  }
  return hash.digest('hex').slice(0, 32);
}
