import { lstat, realpath } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { failure } from '@penstock/sdk/delegation';

/**
 * Gives the path, from the root of a checkout, to which a path that a model has written really leads.
 * It refuses one that leaves the checkout or enters `.git`, as it is written or through a link. The
 * root must hold no link itself. With `keepsLink`, a link at the very end stands for itself.
 */
export async function pathWithin(
  root: string,
  given: string,
  { keepsLink = false } = {},
): Promise<string> {
  const requireWithin = (path: string, how: string) => {
    const inner = relative(root, path);
    const parts = inner.split(sep);
    if (parts[0] === '..') throw refused(given, `${how} out of the checkout`);
    if (parts.some(isGitFolder)) throw refused(given, `${how} into .git`);
    return inner;
  };
  if (isAbsolute(given)) throw refused(given, 'must start from the root of the checkout');
  if (/[\0\\]/.test(given)) throw refused(given, 'must have "/" between its parts');
  const written = resolve(root, given);
  if (requireWithin(written, 'leads') === '') return '';

  const real = keepsLink
    ? join(await followLinks(dirname(written), given), basename(written))
    : await followLinks(written, given);
  return requireWithin(real, 'has a link that leads');
}

/** Resolves as much of a path as exists. */
async function followLinks(path: string, given: string): Promise<string> {
  try {
    return await realpath(path);
  } catch {
    // Writing through such a link would create its target, wherever that is.
    if (await lstat(path).catch(() => false)) throw refused(given, 'has a link that leads nowhere');
    return join(await followLinks(dirname(path), given), basename(path));
  }
}

/** Some file systems know no case, ignore some characters, or drop dots and spaces at the end. */
function isGitFolder(name: string): boolean {
  return /^(?:\.git|git~1)[. ]*(?::|$)/i.test(name.replace(/\p{Cf}/gu, ''));
}

function refused(path: string, why: string): Error {
  return failure('invalid_input', `The path ${JSON.stringify(path)} ${why}`);
}
