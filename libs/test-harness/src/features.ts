import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { globSync } from 'tinyglobby';
import { ROOT } from './paths';

/** Contents by path. `null` removes a file or a folder. */
export type Files = Record<string, string | Uint8Array | null>;

export function writeFiles(folder: string, files: Files): void {
  for (const [file, content] of Object.entries(files)) {
    const path = join(folder, file);
    mkdirSync(dirname(path), { recursive: true });
    if (content === null) rmSync(path, { recursive: true, force: true });
    else writeFileSync(path, content);
  }
}

const PRELUDE = `import * as sdk from 'penstock/sdk';
import { z } from 'zod';
const { restate, RestatePromise, TerminalError } = sdk;
const post = async (url, body = {}) => {
  const response = await fetch(url, { method: 'POST', body: JSON.stringify(body) });
  if (!response.ok) throw new Error('Answered ' + response.status);
  return response.json();
};`;

interface Options {
  kind?: 'service' | 'workflow' | 'object';
  frontmatter?: string;
  /** The definition's `options`, as code. */
  options?: string;
}

/**
 * A feature with one scenario. `handlers` is code, which can use `sdk`, `restate`,
 * `RestatePromise`, `TerminalError`, `z` and `post(url, body)`.
 */
export function scenario(name: string, handlers: string, more: Options = {}): Files {
  const { kind = 'service', frontmatter = '', options = '{}' } = more;
  const definition = `{ name: '${name}', handlers: { ${handlers} }, options: ${options} }`;
  return {
    [`${name}/${name}.scenario.md`]: `---\n${frontmatter}\n---\n`,
    [`${name}/${name}.pipeline.ts`]: `${PRELUDE}\nexport default restate.${kind}(${definition});\n`,
  };
}

/** The files in an example's features folder. */
export function exampleFiles(name: string): Files {
  const folder = join(ROOT, 'examples', name, 'features');
  const files = globSync('**', { cwd: folder });
  return Object.fromEntries(files.map((file) => [file, readFileSync(join(folder, file))]));
}
