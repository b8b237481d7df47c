import { BAD_CONFIGURATION, categoryOf, failure, isFailure } from '@penstock/sdk/delegation';
import { RetryableError } from '@restatedev/restate-sdk';
import type { GitRemote } from '../hosting';
import { complaintOf, type GitOptions } from './git';

const TIMEOUT_MS = 240_000;

/** What git says when no further try would help. A 400 is how the executor refuses. */
const REFUSED =
  /returned error: 4(?:0[0-4]|13)|certificate|cannot run ssh|Authentication failed|could not read Username|Permission denied|Host key verification|remote rejected|not appear to be a git repository|not found|not our ref/i;

/** A push is also rejected if another has moved the branch at the same moment, or the server has a fault. */
const TEMPORARY =
  /reference already exists|but expected|\.lock': File exists|Internal Server Error/;

/** The category of a turn whose repository cannot be read, or does not take its change. */
export const REPO_FAILURE = 'agent_repo';

export function asRepoFailure(error: unknown): never {
  const isOwn = isFailure(error) && categoryOf(error) !== BAD_CONFIGURATION;
  throw isOwn ? failure(REPO_FAILURE, error.message) : error;
}

/** Runs a git command that talks to the repository, which it names `origin`. */
export async function overNetwork(
  git: (args: string[], options: GitOptions) => Promise<Buffer>,
  { url, authorization }: GitRemote,
  args: string[],
): Promise<string> {
  // In the environment, the key is in no file and in no list of processes.
  const settings = [
    ['remote.origin.url', url],
    ...(authorization ? [['http.extraHeader', `Authorization: ${authorization}`]] : []),
  ];
  // The worker's own credentials may be given in the same way.
  const first = Number(process.env.GIT_CONFIG_COUNT ?? 0);
  const env = Object.fromEntries([
    ['GIT_CONFIG_COUNT', String(first + settings.length)],
    ...settings.flatMap(([key, value], index) => [
      [`GIT_CONFIG_KEY_${first + index}`, key],
      [`GIT_CONFIG_VALUE_${first + index}`, value],
    ]),
  ]);
  try {
    return (await git(args, { env, timeoutMs: TIMEOUT_MS })).toString().trim();
  } catch (error) {
    // A repository that is too large for this time would be so on every try.
    if (Object(error).killed) {
      throw failure(REPO_FAILURE, `git ${args[0]} did not finish within four minutes`);
    }
    const complaint = complaintOf(error);
    const message = `git ${args[0]} has failed. ${complaint}`;
    const isRefused = REFUSED.test(complaint) && !TEMPORARY.test(complaint);
    throw isRefused ? failure(REPO_FAILURE, message) : new RetryableError(message);
  }
}
