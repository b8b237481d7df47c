import { StepError } from '@penstock/graph';
import { z } from 'zod';
import { sha } from '../../triggers/webhooks/github/shapes';
import { plainOf } from './api';
import { GitHubClient, type GitHubCaller } from './client';

export interface WantedPullRequest {
  repository: string;
  branch: string;
  base: string;
  headSha: string;
  title: string;
  body: string;
}

const pullRule = z.object({
  number: z.int(),
  html_url: z.url(),
  state: z.string(),
  head: z.object({ sha }),
});

/**
 * Gives the pull request of a branch, and opens one if there is none. GitHub allows a branch only one
 * that is open, so calls that race or are repeated all get the same.
 */
export async function openPullRequest(
  github: GitHubClient,
  caller: GitHubCaller,
  { repository, branch, base, headSha, title, body }: WantedPullRequest,
): Promise<{ url: string; number: number }> {
  const path = `/repos/${repository}/pulls`;
  const find = async () => {
    const query = new URLSearchParams({
      head: `${repository.split('/')[0]}:${branch}`,
      state: 'all',
    });
    const listed = await github.getterFor(caller)(`${path}?${query.toString()}`);
    if (listed === undefined) {
      throw new StepError('http', `The connection "${caller.connection}" cannot see ${repository}`);
    }
    // One that was closed before this commit was pushed would never show it.
    const pulls = z.array(pullRule).parse(plainOf(listed));
    return pulls.find(({ state, head }) => state === 'open' || head.sha === headSha);
  };
  const create = async () => {
    try {
      return pullRule.parse(
        plainOf(await github.post(caller, path, { title, body, head: branch, base })),
      );
    } catch (error) {
      return (await find()) ?? Promise.reject(error);
    }
  };
  const { html_url: url, number } = (await find()) ?? (await create());
  return { url, number };
}
