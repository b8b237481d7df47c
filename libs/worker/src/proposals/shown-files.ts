import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { failure } from '@penstock/sdk/delegation';
import { glob } from 'tinyglobby';
import { readText } from '../discovery/documents';
import { DEFAULTS_FILE } from '../discovery/ownership';
import type { Repository } from './git';
import type { Files } from './subject';

const SOURCE = /\.(?:[cm]?[jt]s|tsx|md|ya?ml|html)$/;
/** Keys are often kept in files that have no extension, or another than these. */
const DATA = /\.(?:json|txt|csv|tsv|sql|toml|xml|css|graphql)$/;

const MOST_CHARACTERS = 500_000;
const LARGEST_DATA_BYTES = 50_000;

/**
 * What a proposer sees of a feature: all its sources, and as many of the small data files that git
 * tracks as there is room for. It may go to a model's provider, so it holds nothing that git ignores.
 */
export async function shownFiles(
  folder: string,
  feature: string,
  repository: Repository | undefined,
): Promise<Files> {
  const found = await glob(feature ? '**/*' : '*', {
    cwd: join(folder, feature),
    ignore: ['**/node_modules', DEFAULTS_FILE],
  });
  const paths = found.map((each) => join(feature, each)).toSorted();
  const listed = await repository?.filesBelow(feature);
  const tracked = new Set(listed?.tracked);
  const known = new Set(listed ? [...tracked, ...listed.untracked] : paths);

  const files: Files = [];
  let room = MOST_CHARACTERS;
  const add = async (path: string) => {
    const content = await readText(folder, path);
    if (typeof content !== 'string') return;
    files.push({ path, content });
    room -= content.length;
  };
  for (const path of paths) if (SOURCE.test(path) && known.has(path)) await add(path);
  if (room < 0) {
    throw failure(
      'proposal_refused',
      `The feature "${feature}" has over ${MOST_CHARACTERS} characters, which is the limit`,
    );
  }
  for (const path of paths.filter((each) => DATA.test(each) && tracked.has(each))) {
    const stats = await lstat(join(folder, path));
    if (stats.isFile() && stats.size <= Math.min(room, LARGEST_DATA_BYTES)) await add(path);
  }
  return files;
}
