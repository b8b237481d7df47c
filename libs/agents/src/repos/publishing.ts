import type { PullRequest } from '@penstock/sdk/agent-types';
import type { AgentPlatform, NewPullRequest } from '../hosting';
import type { RepoSettings } from '../settings';
import { withinTimeLimit } from '../tools/gateway';
import { push, type Change } from './branch';
import type { Work } from './checkout';
import { inNewCheckout } from './checkouts';
import { asRepoFailure } from './remote';

const LONGEST_TITLE = 100;
const LONGEST_BODY = 60_000;

/** What a turn leaves for its caller to push. Journals hold this shape. */
export interface HeldChange extends Change {
  work: Work;
  /** If it has not, its branch only needs a pull request. */
  hasChanged: boolean;
}

/** Does in one step of the caller's what a turn otherwise does in its last two. It can be repeated. */
export async function pushHeldChange(
  platform: AgentPlatform,
  { work, hasChanged, ...change }: HeldChange,
): Promise<PullRequest> {
  const headSha = hasChanged
    ? await withinTimeLimit(platform, (signal) =>
        inNewCheckout({ platform, signal }, (checkout) => push(checkout, work, change)),
      ).catch(asRepoFailure)
    : work.start;
  const { branch, title, body } = change;
  return openPullRequest(platform, work.repo, { branch, headSha, title, body });
}

export async function openPullRequest(
  platform: AgentPlatform,
  repo: RepoSettings,
  wanted: Omit<NewPullRequest, 'base'>,
): Promise<PullRequest> {
  const { base, repository } = repo;
  const opened = await platform.openPullRequest(repo, { ...wanted, base }).catch(asRepoFailure);
  return { ...opened, repository, branch: wanted.branch, headSha: wanted.headSha };
}

/** The title and the body of a commit and of its pull request. The first line of `description` is the title. */
export function wordingOf(platform: AgentPlatform, description: string) {
  const text = platform.withoutRedactedValues(description).replaceAll('\0', '').trim();
  const [first = '', ...rest] = text.split('\n');
  const line =
    first
      .replace(/^#+\s/, '')
      .replace(/[\s\p{Cc}]+/gu, ' ')
      .trim() || 'Change by an agent';
  const isCut = line.length > LONGEST_TITLE;
  return {
    title: (isCut ? `${line.slice(0, LONGEST_TITLE - 1)}…` : line).toWellFormed(),
    body: (isCut ? text : rest.join('\n').trim()).slice(0, LONGEST_BODY).toWellFormed(),
  };
}
