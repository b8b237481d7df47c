import { existsSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import { ROOT } from '@penstock/test-harness';
import { globSync } from 'tinyglobby';
import ts from 'typescript';
import { PROJECTS, runIn } from './projects';

const SHIPPED = [
  /^(?:package\.json|README\.md|LICENSE)$/,
  /^dist\/[\w-]+\.(?:js|js\.map|d\.ts)$/,
  /^dist\/console\/(?:(?:index|frame)\.html|assets\/[\w.-]+)$/,
  /^proto\/.*\.proto$/,
  /^examples\/.*\.(?:yaml|jsonl|pipeline\.ts|scenario\.md)$/,
];

describe.each(PROJECTS)('installed from $source', ({ folder, installed }) => {
  const files = globSync('**', { cwd: installed, dot: true, ignore: 'node_modules' });
  const read = (file) => readFileSync(join(installed, file), 'utf8');
  const manifest = JSON.parse(read('package.json'));

  test('it holds the build, the licence and the starter files, and nothing else', () => {
    expect(files).toEqual(
      expect.arrayContaining([
        'LICENSE',
        'dist/console/index.html',
        'dist/console/frame.html',
        manifest.bin.penstock,
      ]),
    );
    expect(files.filter((file) => !SHIPPED.some((pattern) => pattern.test(file)))).toEqual([]);
  });

  test('its dependencies are exactly what its code and its types import', () => {
    const imported = files
      .filter((file) => /^dist\/[^/]*\.[jt]s$/.test(file))
      // The bundler numbers each `require` that a module has made for itself.
      .map((file) => read(file).replace(/\brequire\d+\(/g, 'require('))
      .flatMap((text) => ts.preProcessFile(text, true, true).importedFiles)
      .map(({ fileName }) => /^(?:@[^/]+\/)?[^/]+/.exec(fileName)[0])
      .filter((name) => !isBuiltin(name) && name !== '.' && name !== 'penstock');
    expect(new Set([...imported, '@types/node'])).toEqual(
      new Set(Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies })),
    );
  });

  test('it leaves out the packages that only some installations need', () => {
    const optional = Object.keys(manifest.peerDependencies);
    expect(optional.filter((name) => existsSync(join(folder, 'node_modules', name)))).toEqual([]);
  });

  test('it brings no install analytics', () => {
    expect(readFileSync(join(folder, 'package-lock.json'), 'utf8')).not.toContain('@scarf/');
  });

  test('its protos compile by themselves', async () => {
    const buf = join(ROOT, 'node_modules/.bin/buf');
    const args = [
      'build',
      'node_modules/penstock/proto',
      '--type',
      'penstock.executor.v1.GateService',
    ];
    expect(await runIn(folder, buf, args)).toEqual({ code: 0, stdout: '', stderr: '' });
  });
});
