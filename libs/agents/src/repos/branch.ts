import { failure } from '@penstock/sdk/delegation';
import type { RepoSettings } from '../settings';
import { Checkout, type Work } from './checkout';
import { complaintOf } from './git';
import { REPO_FAILURE } from './remote';

/** How far back a step that is repeated looks for the commit that it has pushed. */
const RECENT_COMMITS = 50;

export interface Change {
  branch: string;
  /** Marks the commit, so that it is pushed once. */
  turnId: string;
  title: string;
  body: string;
}

/** Fetches where a turn begins: its run's branch or, until an earlier turn has pushed that, the base. */
export async function fetchStart(
  checkout: Checkout,
  repo: RepoSettings,
  branch: string,
): Promise<Work> {
  const base = await fetchHead(checkout, repo, repo.base, 1);
  if (!base) throw failure(REPO_FAILURE, `${repo.repository} has no branch "${repo.base}"`);
  const start = (await fetchHead(checkout, repo, branch, 1)) ?? base;
  return {
    repo,
    base,
    start,
    tree: await checkout.text(['rev-parse', `${start}^{tree}`]),
    patches: [],
  };
}

/** Pushes a turn's work as one commit, and gives that. It never overwrites what others have pushed. */
export async function push(
  checkout: Checkout,
  work: Work,
  { branch, turnId, title, body }: Change,
): Promise<string> {
  const trailer = `Penstock-Turn: ${turnId}`;
  const head = await fetchHead(checkout, work.repo, branch, RECENT_COMMITS);
  const pushed =
    head && (await checkout.text(['rev-list', '-1', '--fixed-strings', `--grep=${trailer}`, head]));
  if (pushed) return pushed;

  await checkout.build(work);
  const parent = head ?? work.start;
  const tree = parent === work.start ? work.tree : await rebased(checkout, work, parent);
  const message = [title, body, trailer].filter(Boolean).join('\n\n');
  const commit = await checkout.text(['commit-tree', tree, '-p', parent], {
    input: `${message}\n`,
  });
  await checkout.remote(work.repo, ['push', '--quiet', 'origin', `${commit}:refs/heads/${branch}`]);
  return commit;
}

/** Someone else, or another turn of the same run, has pushed to the branch since this turn began. */
async function rebased(checkout: Checkout, { start, tree }: Work, head: string): Promise<string> {
  const patch = await checkout.diff(start, tree);
  await checkout.git(['read-tree', head]);
  await checkout.apply(patch, '--3way').catch((error: unknown) => {
    throw failure(
      REPO_FAILURE,
      `The change conflicts with what has been pushed to its branch meanwhile. ${complaintOf(error)}`,
    );
  });
  return checkout.text(['write-tree']);
}

async function fetchHead(checkout: Checkout, repo: RepoSettings, branch: string, depth: number) {
  const ref = `refs/heads/${branch}`;
  const listed = await checkout.remote(repo, ['ls-remote', 'origin', ref]);
  if (!listed.split('\n').some((line) => line.endsWith(`\t${ref}`))) return undefined;
  await checkout.remote(repo, ['fetch', '--quiet', `--depth=${depth}`, '--no-tags', 'origin', ref]);
  return checkout.text(['rev-parse', 'FETCH_HEAD']);
}
