import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtemp, readdir, realpath, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parse } from '@babel/parser';
import { problemLine } from '../discovery/documents';
import { listSources } from '../discovery/files';
import { readLibrary } from '../discovery/library';
import { survey } from '../discovery/survey';
import { examine } from '../doctor';
import { refusal } from './refusal';
import type { Edit } from './subject';

const CODE = /\.[cm]?[jt]sx?$/i;

/**
 * Before anyone has read them, edits are `confined` as they load, or their code is only `parsed`.
 * Once they are `approved`, they load as they would in a worker.
 */
export type Trust = 'parsed' | 'confined' | 'approved';

/**
 * Runs `doctor` on a copy of the folder with the edits in it, and refuses them for any fault that
 * is new. Gives the scenario's plan, if that changes.
 */
export async function tryOut(folder: string, id: string, edits: Edit[], trust: Trust) {
  const isHeldBack = ({ path }: Edit) => trust === 'parsed' && CODE.test(path);
  for (const edit of edits.filter(isHeldBack)) requireSyntax(edit);

  const faultsIn = async (copy: string) => {
    const { catalog } = await examine(copy, undefined, { isConfined: trust !== 'approved' });
    return catalog.problems
      .filter(({ warning }) => !warning)
      .map((each) => ({ ...each, message: each.message.replaceAll(`${copy}/`, '') }));
  };
  const written = edits.filter((each) => !isHeldBack(each));
  const before = await contentsOf(folder);
  const { after, faults } = await inCopy(folder, written, async (copy) => ({
    after: await contentsOf(copy),
    faults: await faultsIn(copy),
  }));

  // Loading is slow, so the folder as it is gets loaded only to tell which faults are new.
  const known = faults.length > 0 ? await inCopy(folder, [], faultsIn) : [];
  const fresh = faults.filter(
    ({ file, message }) => !known.some((each) => each.file === file && each.message === message),
  );
  if (fresh.length > 0) {
    throw refusal(`It fails doctor. ${fresh.slice(0, 5).map(problemLine).join(' ')}`);
  }
  if (!isDeepStrictEqual(before.loops, after.loops)) {
    throw refusal('It changes a loop, which names a proposer.');
  }
  const [was, is] = [before, after].map(
    ({ scenarios }) => scenarios.find((each) => each.id === id)?.plan,
  );
  return was && is !== was ? is : undefined;
}

/** A folder's scenarios and loops as its files say, whether or not their code loads. */
async function contentsOf(folder: string) {
  const found = await survey(folder, await listSources(folder));
  const { roles } = await readLibrary(folder, found, undefined);
  const loops = [
    ...found.scenarios.map(({ file, settings }) => ({ file, loop: settings.loop })),
    ...roles.map((role) => ({ file: role.file, loop: 'value' in role && role.value.loop })),
  ];
  return { scenarios: found.scenarios, loops: loops.filter(({ loop }) => loop) };
}

async function inCopy<T>(folder: string, edits: Edit[], work: (copy: string) => Promise<T>) {
  const root = await realpath(await mkdtemp(join(tmpdir(), 'penstock-proposal-')));
  try {
    const copy = await copyInPlace(resolve(folder), root);
    for (const { path, after } of edits) {
      await mkdir(dirname(join(copy, path)), { recursive: true })
        .then(() => writeFile(join(copy, path), after))
        .catch(({ code }) => Promise.reject(refusal(`${path} cannot be written (${code}).`)));
    }
    return await work(copy);
  } finally {
    await rm(root, { recursive: true, force: true });
  }
}

function requireSyntax({ path, after }: Edit): void {
  try {
    parse(after, { sourceType: 'module', plugins: ['typescript', 'decorators'] });
  } catch (error) {
    throw refusal(`It fails doctor. ${path}: ${error instanceof Error ? error.message : ''}`);
  }
}

/** The copy has links to all that lies around the folder, so that its imports still resolve. */
async function copyInPlace(folder: string, root: string): Promise<string> {
  const copy = join(root, folder);
  const links: string[] = [];
  await cp(folder, copy, {
    recursive: true,
    dereference: true,
    filter(source) {
      const isLinked = ['node_modules', '.git'].includes(basename(source));
      if (isLinked) links.push(source);
      // An editor's lock is a link to nothing.
      return !isLinked && existsSync(source);
    },
  });
  for (let inner = folder; inner !== dirname(inner); inner = dirname(inner)) {
    const names = await readdir(dirname(inner)).catch(() => []);
    links.push(
      ...names
        .map((name) => join(dirname(inner), name))
        .filter((path) => path !== inner && path !== root),
    );
  }
  await Promise.all(links.map((path) => symlink(path, join(root, path))));
  return copy;
}
