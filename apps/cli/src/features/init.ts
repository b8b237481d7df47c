import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { CliError, EXIT_FAILED, isSystemError } from '../failures';
import type { Output } from '../output/output';
import { plain } from '../output/text';

/** Relative to the built command, in `dist/`. */
const STARTER = new URL('../examples/starter', import.meta.url);

/** Says where this computer has Penstock, so it is written anew each time, and git ignores it. */
const PATHS_FILE = '.types/tsconfig.json';

/**
 * Starts a features folder. It never writes over a file of the author's, so it can be run again.
 */
export function init(features: string, output: Output): void {
  let created;
  try {
    created = [...addStarter(features), ...addTypes(features)];
  } catch (error) {
    if (!isSystemError(error)) throw error;
    throw new CliError(`Cannot write to ${features}: ${error.message}`, EXIT_FAILED);
  }
  const option = features === 'features' ? '' : ` --features ${features}`;
  output.result({ created }, () => [
    ...created.map((file) => plain(`Wrote ${file}`)),
    '',
    plain(`Serve it with:  penstock dev${option}`),
    ...(existsSync(join(features, 'hello'))
      ? [`Then run it:    penstock pipeline run hello '{"name":"you"}' --wait`]
      : []),
  ]);
}

function addStarter(features: string): string[] {
  mkdirSync(features, { recursive: true });
  const entries = readdirSync(features, { withFileTypes: true });
  if (entries.some((entry) => !entry.isFile() && !entry.name.startsWith('.'))) return [];
  cpSync(STARTER, features, { recursive: true, force: false });
  return readdirSync(join(features, 'hello')).map((name) => join(features, 'hello', name));
}

/**
 * The worker gives a pipeline Penstock's own `penstock/sdk` and `zod`, so an editor must see those.
 */
function addTypes(features: string): string[] {
  const folderOf = (name: string) =>
    dirname(createRequire(import.meta.url).resolve(`${name}/package.json`));
  const typesOf = (entry: string) => fileURLToPath(new URL(`${entry}.d.ts`, import.meta.url));
  const pathsFile = join(features, PATHS_FILE);
  mkdirSync(dirname(pathsFile), { recursive: true });
  writeFileSync(join(dirname(pathsFile), '.gitignore'), '*\n');
  writeJson(pathsFile, {
    compilerOptions: {
      paths: {
        'penstock/sdk': [typesOf('sdk')],
        'penstock/testing': [typesOf('testing')],
        zod: [join(folderOf('zod'), 'index.d.ts')],
      },
      typeRoots: [dirname(folderOf('@types/node'))],
      types: ['node'],
    },
  });

  // The tsconfig.json goes beside the features folder, or inside it if another project has one
  // there.
  const beside = join(dirname(features), 'tsconfig.json');
  const inside = join(features, 'tsconfig.json');
  const isOurs = existsSync(beside) && readFileSync(beside, 'utf8').includes(PATHS_FILE);
  if (isOurs || existsSync(inside)) return [pathsFile];
  const file = existsSync(beside) ? inside : beside;
  const from = (path: string) => relative(resolve(dirname(file)), resolve(path)) || '.';
  writeJson(file, {
    extends: `./${from(pathsFile)}`,
    compilerOptions: {
      target: 'es2023',
      module: 'preserve',
      moduleResolution: 'bundler',
      strict: true,
      noEmit: true,
      skipLibCheck: true,
      allowImportingTsExtensions: true,
      resolveJsonModule: true,
    },
    include: [from(features)],
  });
  return [pathsFile, file];
}

function writeJson(path: string, value: object): void {
  writeFileSync(path, `${JSON.stringify(value, undefined, 2)}\n`);
}
