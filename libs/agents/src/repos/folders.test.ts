import { spawnSync } from 'node:child_process';
import {
  chmodSync,
  chownSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { createFolder, removeFolder } from './folders';

const NOBODY = 65_534;

let parent;
beforeEach(() => {
  parent = mkdtempSync(join(tmpdir(), 'penstock-folders-'));
  return () => rmSync(parent, { recursive: true });
});

test("a new folder clears away those of processes that have ended, even one that had this process's id", async () => {
  const nameOf = (pid) => `penstock-checkout-${pid}-1-abc`;
  for (const pid of [spawnSync('true').pid, process.pid, process.ppid]) {
    mkdirSync(join(parent, nameOf(pid)));
  }
  const own = [await createFolder(parent), await createFolder(parent)];
  expect(new Set(readdirSync(parent))).toEqual(
    new Set([nameOf(process.ppid), ...own.map((folder) => basename(folder))]),
  );
});

test('a folder is removed with the read-only folders in it', async () => {
  // Root may remove anything, so it acts as another user here.
  const isRoot = process.geteuid() === 0;
  if (isRoot) {
    chownSync(parent, NOBODY, NOBODY);
    process.seteuid(NOBODY);
    onTestFinished(() => process.seteuid(0));
  }
  const folder = await createFolder(parent);
  mkdirSync(join(folder, 'cache/module'), { recursive: true });
  chmodSync(join(folder, 'cache'), 0o555);
  await removeFolder(folder);
  expect(existsSync(folder)).toBe(false);
});
