import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { printJson } from '@penstock/json';
import { safeName } from '../input/file-names';
import { readText } from '../input/files';
import { printYaml, rewriteYaml } from '../output/yaml';
import type { Attachments } from './attachments';
import type { Addition, Revision } from './plan';

export interface FileWrite {
  path: string;
  bytes: Buffer;
  isNew: boolean;
}

/** Chooses paths that write over nothing, even where "ERP" and "erp" are one name. */
export function addedFiles(
  root: string,
  additions: Addition[],
  attachments: Attachments,
): FileWrite[] {
  const takenIn = new Map<string, Set<string>>();
  return additions.map(({ folder: below, name, content }) => {
    const folder = join(root, safeName(below));
    const taken = takenIn.get(folder) ?? namesIn(folder);
    takenIn.set(folder, taken);

    const stem = safeName(name);
    let file = `${stem}.yaml`;
    for (let count = 2; taken.has(file.toLowerCase()); count++) file = `${stem}-${count}.yaml`;
    taken.add(file.toLowerCase());
    const path = join(folder, file);
    return {
      path,
      bytes: Buffer.from(printYaml(attachments.detach(path, content), { isCompact: true })),
      isNew: true,
    };
  });
}

function namesIn(folder: string): Set<string> {
  return new Set((existsSync(folder) ? readdirSync(folder) : []).map((name) => name.toLowerCase()));
}

/** A document stays as it is if only the files that it names have changed. */
export async function revisedFiles(
  revisions: Revision[],
  attachments: Attachments,
): Promise<FileWrite[]> {
  const writes: FileWrite[] = [];
  for (const { document, after: content } of revisions) {
    const { path, written } = document;
    const after = attachments.detach(path, content, document);
    if (isDeepStrictEqual(written, after)) continue;
    const text = await readText(path);
    const revised = /\.ya?ml$/i.test(path)
      ? rewriteYaml(text, written, after)
      : `${printJson(after, 2)}\n`;
    writes.push({
      path,
      bytes: Buffer.from(text.includes('\r\n') ? revised.replaceAll('\n', '\r\n') : revised),
      isNew: false,
    });
  }
  return writes;
}

/**
 * A file may hold an edit that was never applied, so each is copied before it is changed. Gives the
 * folder of the copies, which both git and `apply` pass over.
 */
export function writeFiles(root: string, writes: FileWrite[]): string | null {
  const replacing = writes.filter(({ isNew }) => !isNew);
  const copies = replacing.length > 0 ? folderForCopies(root) : null;
  for (const [index, { path }] of replacing.entries()) {
    copyFileSync(path, join(copies ?? '', `${index + 1}-${basename(path)}`));
  }
  for (const { path, bytes, isNew } of writes) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, bytes, { flag: isNew ? 'wx' : 'w' });
  }
  return copies;
}

function folderForCopies(root: string): string {
  const replaced = join(root, '.replaced');
  mkdirSync(replaced, { recursive: true });
  const ignore = join(replaced, '.gitignore');
  if (!existsSync(ignore)) writeFileSync(ignore, '*\n');
  return mkdtempSync(join(replaced, `${new Date().toISOString().slice(0, 10)}-`));
}
