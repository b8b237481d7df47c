import { isUtf8 } from 'node:buffer';
import { lstat, mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { formatBytes } from '@penstock/validation';
import { Checkout } from './checkout';
import { complaintOf, noneAsEmpty, savedLike } from './git';
import { pathWithin } from './paths';

const LARGEST_FILE_BYTES = 5 * 1024 * 1024;

/** A file's text as a model sees it. */
export async function readShown(checkout: Checkout, given: string): Promise<string> {
  const text = await textAt(checkout, await pathWithin(checkout.files, given), given);
  if (text === undefined) throw new Error(`There is no file ${given}`);
  return text.replace(/^\ufeff/, '').replaceAll('\r\n', '\n');
}

export async function write(checkout: Checkout, given: string, content: string): Promise<void> {
  const path = await committablePath(checkout, given);
  const former = await textAt(checkout, path, given);
  await mkdir(dirname(join(checkout.files, path)), { recursive: true });
  await writeFile(join(checkout.files, path), savedLike(former ?? '', content));
}

/** Changes no byte but those of the text that is replaced. */
export async function replace(
  checkout: Checkout,
  given: string,
  oldText: string,
  newText: string,
): Promise<void> {
  const path = await committablePath(checkout, given);
  const text = await textAt(checkout, path, given);
  if (text === undefined) throw new Error(`There is no file ${given}`);
  const pattern = oldText.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/\r?\n/g, '\\r?\\n');
  // Looking ahead finds matches that overlap, too. None starts in the middle of a line ending.
  const [match, ...others] = text.matchAll(new RegExp(`(?!(?<=\\r)\\n)(?=(${pattern}))`, 'g'));
  if (!match) {
    throw new Error(`${given} does not hold oldText. Read it again, and copy the text exactly`);
  }
  if (others.length > 0) {
    throw new Error(
      `${given} holds oldText ${others.length + 1} times. Give more of the lines around it`,
    );
  }
  // The line in which the match begins says which ending the new lines get.
  const replacement = savedLike(
    text.slice(match.index).replace(/^\ufeff/, '') + (text.includes('\r\n') ? '\r\n' : ''),
    newText,
  );
  const edited =
    text.slice(0, match.index) + replacement + text.slice(match.index + (match[1] ?? '').length);
  await writeFile(join(checkout.files, path), edited);
}

export async function remove(checkout: Checkout, given: string): Promise<void> {
  const path = join(checkout.files, await committablePath(checkout, given, { keepsLink: true }));
  const found = await lstat(path).catch(() => undefined);
  if (!found || found.isDirectory()) throw new Error(`There is no file ${given}`);
  await rm(path);
}

/** A change to a file that git ignores would be in no pull request, and would be lost without a word. */
async function committablePath(checkout: Checkout, given: string, options?: { keepsLink: true }) {
  const path = await pathWithin(checkout.files, given, options);
  const ignored = await checkout
    .text(['check-ignore', '-z', '--stdin'], { input: `./${path}\0` })
    .catch(noneAsEmpty)
    .catch((error: unknown) => {
      throw new Error(`${given} cannot be changed. ${complaintOf(error)}`);
    });
  if (ignored) throw new Error(`git ignores ${given}, so a change to it could not be committed`);
  return path;
}

async function textAt(
  { files }: Checkout,
  path: string,
  given: string,
): Promise<string | undefined> {
  const found = await lstat(join(files, path)).catch(() => undefined);
  if (!found) return undefined;
  if (!found.isFile()) throw new Error(`${given} is not a file`);
  if (found.size > LARGEST_FILE_BYTES) {
    throw new Error(`${given} is larger than ${formatBytes(LARGEST_FILE_BYTES)}`);
  }
  const bytes = await readFile(join(files, path));
  if (!isUtf8(bytes) || bytes.includes(0)) throw new Error(`${given} is not UTF-8 text`);
  return bytes.toString();
}
