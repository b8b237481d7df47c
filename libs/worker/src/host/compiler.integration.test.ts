import { rmSync } from 'node:fs';
import { runCli, scenario, scratchFolder, writeFiles } from '@penstock/test-harness';

const folder = scratchFolder();
const tsconfig = (compilerOptions, more = {}) => JSON.stringify({ compilerOptions, ...more });
const LEGACY = {
  'tsconfig.json': tsconfig({ experimentalDecorators: true, emitDecoratorMetadata: true }),
};
const STANDARD = { 'tsconfig.json': tsconfig({ strict: true }) };

const COLUMN = `const seen: string[] = [];
const Col = () => (target: object, key: string) => void seen.push(target.constructor.name + '.' + key);
class Row { @Col() id!: number }
export const value = seen;`;

const DOUBLED = `const twice = (method: () => number, _: ClassMethodDecoratorContext) => () => 2 * method();
class A { @twice one() { return 1; } }
export const value = new A().one();`;

// Each has a module `subject.ts`, the value that it must export, and any other files.
const ACCEPTED = {
  'a legacy decorator on a definite field': [COLUMN, ['Row.id']],
  'the same under experimentalDecorators': [COLUMN, ['Row.id'], LEGACY],
  'decorators of parameters, and their metadata': [
    `const seen: unknown[] = [];
    Object.assign(Reflect, { metadata: (key: string, type: any) => () => void seen.push(key, type.name ?? type[0].name) });
    const Any = (..._: any[]) => {};
    class A { @Any id!: number; constructor(@Any readonly at: Date) {} }
    export const value = seen;`,
    ['design:type', 'Number', 'design:paramtypes', 'Date'],
    LEGACY,
  ],
  'a standard decorator': [DOUBLED, 2],
  'the same under a tsconfig.json': [DOUBLED, 2, STANDARD],
  'an accessor, and a decorator after export': [
    `const more = (_: unknown, { kind }: any) => (kind === 'accessor' ? { init: (n: number) => n + 1 } : undefined);
    export @more class A { @more accessor n = 1; }
    export const value = new A().n;`,
    2,
    STANDARD,
  ],
  'enums of every kind': [
    `import { Far } from './far';
    enum A { X = 1 << 2 } enum A { Y = X + 1 } const enum B { Z = 'z' }
    export const value = [A.Y, A[4], B.Z, Far.Off];`,
    [5, 'X', 'z', 3],
    { 'far.ts': 'export const enum Far { Off = 3 }' },
  ],
  'namespaces that merge and change': [
    `namespace A.B { export let n = 1; export function add() { n++; } }
    function f() {} namespace f { export const m = 3; }
    import B = A.B; B.add();
    export const value = [B.n, f.m];`,
    [2, 3],
  ],
  'parameter properties, and abstract and declared members': [
    `abstract class A { abstract k: number; n = 1; constructor(private readonly p: number) {} get q() { return this.p; } }
    class B extends A { declare n: 1; override k = 2; static { } }
    const b = new B(3);
    export const value = [b.n, b.k, b.q];`,
    [1, 2, 3],
  ],
  'fields that an older target assigns': [
    `class A { n = 1 } class B extends A { n!: number }
    export const value = new B().n;`,
    1,
    { 'tsconfig.json': tsconfig({ target: 'es2020' }) },
  ],
  'using and await using': [
    `export const value: string[] = [];
    { using a = { [Symbol.dispose]: () => void value.push('a') }; value.push('body'); }
    { await using b = { [Symbol.asyncDispose]: async () => void value.push('b') }; }`,
    ['body', 'a', 'b'],
  ],
  'satisfies, assertions and const parameters': [
    `const same = <const T,>(x: T) => x; const ofText = same<string>;
    export const value = [{ n: 1 } satisfies object, <number>2, ofText('3')!];`,
    [{ n: 1 }, 2, '3'],
  ],
  'import attributes': [
    `import data from './data.json' with { type: 'json' };
    export const value = [data.n, (await import('./data.json', { with: { type: 'json' } })).default.n];`,
    [1, 1],
    { 'data.json': '{"n": 1}' },
  ],
  'imports and exports of types alone': [
    `import { Shape } from './shapes'; import type { Other } from 'not-installed';
    export { Kind } from './kinds.js'; export type * from './shapes';
    export const value: Shape | Other = 1;`,
    1,
    { 'shapes.d.ts': 'export type Shape = number;', 'kinds.ts': 'export interface Kind {}' },
  ],
  'import = and export =': [
    `import old = require('./old.cts');
    export const value = old(1);`,
    2,
    {
      'old.cts': "import path = require('node:path'); export = (n: number) => n + path.sep.length;",
    },
  ],
  'its own require and __dirname': [
    `import { createRequire } from 'node:module';
    const require = createRequire(import.meta.url); const __dirname = 'mine';
    export const value = [require('node:path').sep, __dirname];`,
    ['/', 'mine'],
  ],
  'the paths of a tsconfig.json that it extends': [
    `import { n } from '@lib/one'; import { z } from 'zod';
    export const value = [n, (await import("~")).m, z.number().parse(3)];`,
    [1, 2, 3],
    {
      'tsconfig.json':
        '{ "extends": ["./config/base.json", "./not-in-this-image.json"], /* JSONC */ }',
      'config/base.json': tsconfig({
        paths: {
          '@lib/*': ['../none/*', '../lib/*'],
          '~': ['../lib/index.ts'],
          zod: ['../lib/one.ts'],
        },
      }),
      'lib/one.ts': 'export const n = 1;',
      'lib/index.ts': 'export const m = 2;',
    },
  ],
  JSX: [
    `export { value } from './page';`,
    ['b', 'Hi'],
    {
      'tsconfig.json': tsconfig({ jsx: 'react', jsxFactory: 'h' }),
      'page.tsx':
        'const h = (tag: string, _: unknown, text: string) => [tag, text]; export const value = <b>Hi</b>;',
    },
  ],
};

const TYPES = 'interface A {\n  n: number;\n}\n\n// A comment\n';

// Each has a module `subject.ts` whose sixth line is at fault, and what the fault says.
const REFUSED = {
  'a syntax error': [`${TYPES}const a = ;`, 'Expression expected'],
  'a name that is declared twice': [`${TYPES}let a = 1, a = 2;`, 'has already been declared'],
  'a throw below a decorated class': [
    `class A {\n  @((..._: any[]) => {})\n  n!: number;\n}\n\nthrow new Error('No key');`,
    'No key',
  ],
  'a decorator that fails': [
    `${TYPES.slice(0, -13)}class B {\n  @missing() n!: number;\n\n}`,
    'missing is not defined',
  ],
  'a throw deep inside a library': [`${TYPES}require('deep')(30);`, 'Too deep'],
  'a missing module': [`${TYPES}import './none';`, "Cannot find module './none'"],
  "Restate's own SDK": [
    `${TYPES}import * as restate from '@restatedev/restate-sdk';\nexport const value = restate;`,
    'Import { restate } from "penstock/sdk"',
  ],
};

const names = new Map(
  [...Object.keys(ACCEPTED), ...Object.keys(REFUSED)].map((title, at) => [title, `case${at}`]),
);

function writeCase(title, subject, value, others = {}) {
  const name = names.get(title);
  const files = scenario(name, 'run: async () => 1');
  files[`${name}/${name}.pipeline.ts`] += `import { value } from './subject';
    if (JSON.stringify(value) !== '${JSON.stringify(value)}') throw new Error('It is ' + JSON.stringify(value));`;
  writeFiles(folder, files);
  writeFiles(`${folder}/${name}`, { 'subject.ts': subject, ...others });
}

let report;

beforeAll(async () => {
  for (const [title, files] of Object.entries(ACCEPTED)) writeCase(title, ...files);
  for (const [title, [subject]] of Object.entries(REFUSED)) writeCase(title, subject);
  writeFiles(folder, {
    'node_modules/deep/index.js':
      "module.exports = function f(n) { if (n) f(n - 1); else throw new Error('Too deep'); };",
  });
  const { stdout } = await runCli([
    'doctor',
    '--check',
    'pipelines',
    '--json',
    '--features',
    folder,
  ]);
  report = JSON.parse(stdout);
});

afterAll(() => rmSync(folder, { recursive: true }));

const faultsOf = (title) =>
  report.problems
    .filter(({ file }) => file.startsWith(`${names.get(title)}/`))
    .map(({ message }) => message);

test.each(Object.keys(ACCEPTED))('%s loads, and means what it does to tsc', (title) => {
  expect(faultsOf(title)).toEqual([]);
  expect(report.pipelines.map(({ name }) => name)).toContain(names.get(title));
});

test.each(Object.entries(REFUSED))('the fault of %s names its line', (title, [, cause]) => {
  const [message] = faultsOf(title);
  expect(message).toContain(cause);
  expect(message).toContain(`(in ${names.get(title)}/subject.ts:6)`);
});
