import { execFileSync } from 'node:child_process';
import { chmodSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder, writeFiles } from '@penstock/test-harness';
import { Repository } from './git';
import { shownFiles } from './shown-files';

const cwd = scratchFolder();
const git = (...args: string[]) =>
  execFileSync('git', ['-c', 'user.name=A', '-c', 'user.email=a@example.com', ...args], {
    cwd,
    encoding: 'utf8',
  });

afterAll(() => rmSync(cwd, { recursive: true }));

test("a commit keeps each file's line endings, byte order mark and mode", async () => {
  writeFiles(cwd, { 'features/a/[ü].md': '\ufeffone\r\ntwo\r\n', 'features/a/run.mjs': 'old\n' });
  chmodSync(join(cwd, 'features/a/run.mjs'), 0o755);
  git('init', '--quiet');
  git('-c', 'core.autocrlf=false', 'add', '.');
  git('commit', '--quiet', '--no-gpg-sign', '--message', 'First');

  const repository = await Repository.around(join(cwd, 'features'));
  const edits = [
    { path: 'a/[ü].md', before: 'one\ntwo\n', after: 'one\n2\n' },
    { path: 'a/run.mjs', before: 'old\n', after: 'new\n' },
    { path: 'a/added.md', before: null, after: 'added\n' },
  ];
  await repository.commit('proposed', edits, 'Second');

  expect(edits.map(({ path }) => git('cat-file', 'blob', `proposed:features/${path}`))).toEqual([
    '\ufeffone\r\n2\r\n',
    'new\n',
    'added\n',
  ]);
  expect(git('diff', '--summary', 'HEAD', 'proposed').trim()).toBe(
    'create mode 100644 features/a/added.md',
  );
});

test('a proposer sees sources and small tracked data, and nothing that git ignores', async () => {
  const folder = join(cwd, 'more');
  writeFiles(folder, {
    '.gitignore': 'secrets.*\n',
    'shop/limits.json': '{}',
    'shop/Preise [ü].csv': 'a,b\r\n',
    'shop/large.csv': 'x'.repeat(60_000),
    'shop/signing.pem': 'Secret',
    'shop/secrets.yaml': 'Secret',
    'shop/secrets.json': 'Secret',
    'other/notes.md': 'Elsewhere',
  });
  git('init', '--quiet');
  git('add', 'more');
  git('commit', '--quiet', '--no-gpg-sign', '--message', 'More');
  writeFiles(folder, { 'shop/new.md': 'New', 'shop/credentials.json': 'Secret' });
  symlinkSync('../other', join(folder, 'shop/linked'));

  const repository = await Repository.around(folder);
  expect(await shownFiles(folder, 'shop', repository)).toEqual([
    { path: 'shop/new.md', content: 'New' },
    { path: 'shop/Preise [ü].csv', content: 'a,b\n' },
    { path: 'shop/limits.json', content: '{}' },
  ]);
  const ignored = (...paths: string[]) =>
    repository.ignored(paths.map((path) => ({ path, before: null, after: '' })));
  expect(await ignored('shop/new.md', 'shop/secrets.md')).toEqual(['shop/secrets.md']);
  expect(await ignored('shop/limits.json')).toEqual([]);
  await expect(ignored('shop/linked/notes.md')).rejects.toThrow('It cannot be committed');
});

describe('a commit holds only what the review showed', () => {
  const folder = join(cwd, 'shown');
  const editOf = (path: string) => ({ path, before: 'one\n', after: 'two\n' });

  beforeAll(() => {
    writeFiles(folder, { 'a.md': 'one\n', 'local.md': 'committed\n' });
    git('init', '--quiet');
    git('add', 'shown');
    git('commit', '--quiet', '--no-gpg-sign', '--message', 'Shown');
  });

  test('so a branch of its name is taken only if it has that very change', async () => {
    const repository = await Repository.around(folder);
    const commit = await repository.commit('repeated', [editOf('a.md')], 'Change');
    expect(await repository.commit('repeated', [editOf('a.md')], 'Change')).toBe(commit);

    await repository.commit('taken', [{ ...editOf('a.md'), after: 'other\n' }], 'Change');
    await expect(repository.commit('taken', [editOf('a.md')], 'Change')).rejects.toThrow(
      'holds another change than was approved',
    );
  });

  test('so a local change that git has been told to overlook is refused', async () => {
    git('update-index', '--skip-worktree', 'shown/local.md');
    writeFiles(folder, { 'local.md': 'one\n' });
    const repository = await Repository.around(folder);
    await expect(repository.commit('hidden', [editOf('local.md')], 'Change')).rejects.toThrow(
      'local.md has changes that are not committed',
    );
  });
});
