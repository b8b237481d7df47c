import { ownMember, parsePlain, printJson, type JsonObject } from '@penstock/json';
import { z } from 'zod';
import {
  checkRun,
  checkSuite,
  commitStatus,
  pullNumber,
  pullRequest,
  repositoryName,
  sha,
  type Check,
  type PullRequestUpdate,
} from './shapes';

/** What a delivery says of a repository's pull requests. */
export interface Sighting {
  /** Such as `github:pull_request.opened`. */
  name: string;
  repository: string;
  author: string | undefined;
  /** It is about this one. `before` is the head that it has just replaced. */
  pull?: PullRequestUpdate & { number: number; before?: string | undefined };
  push?: { branch: string; before: string; after: string };
  /** It is about a commit. GitHub lists its pull requests, unless they are from forks. */
  commit?: { sha: string; pulls: PullRequestUpdate[]; check: Check | undefined };
}

const envelope = z.object({
  action: z
    .string()
    .regex(/^\w{1,50}$/)
    .optional()
    .catch(undefined),
  repository: z.object({
    full_name: z.string().optional(),
    name: z.string().optional(),
    owner: z.object({ login: z.string() }).optional().catch(undefined),
  }),
  sender: z
    .object({ login: z.string().regex(/^[!-~]{1,100}$/) })
    .optional()
    .catch(undefined),
});

const ofPull = z.object({
  pull_request: pullRequest,
  number: pullNumber.optional(),
  before: sha.optional(),
});
const ofComment = z.object({ issue: z.object({ number: pullNumber, pull_request: z.object({}) }) });
const ofPush = z.object({
  ref: z.string().startsWith('refs/heads/'),
  before: sha,
  after: sha,
  deleted: z.literal(false).optional(),
});
const ofCommit = z.object({ head_sha: sha, pull_requests: z.array(z.unknown()).catch([]) });

const ofRepository = z.object({ repository: z.object({ id: z.number() }) });
const ofBase = z.object({ base: z.object({ repo: z.object({ id: z.number() }) }) });

const CHECKS: Record<string, z.ZodType<Check> | null> = {
  check_run: checkRun,
  check_suite: checkSuite,
  // Each of these has a check of its own too.
  workflow_run: null,
  workflow_job: null,
};

/** Gives nothing for a delivery that can be about no pull request. */
export function sightingIn(event: string, payload: JsonObject): Sighting | undefined {
  const body = parsePlain(printJson(payload));
  const { action, repository: given, sender } = envelope.safeParse(body).data ?? {};
  const repository = repositoryName.safeParse(
    given?.full_name ?? `${given?.owner?.login ?? ''}/${given?.name}`,
  ).data;
  const about = repository && /^\w{1,50}$/.test(event) && aboutOf(event, body);
  if (!about) return undefined;
  const name = `github:${event}${action ? `.${action}` : ''}`;
  return { name, repository, author: sender?.login, ...about };
}

function aboutOf(
  event: string,
  body: unknown,
): Pick<Sighting, 'pull' | 'push' | 'commit'> | undefined {
  const checkSchema = ownMember(CHECKS, event);
  if (checkSchema !== undefined) {
    const given: unknown = Reflect.get(Object(body), event);
    const { data: commit } = ofCommit.safeParse(given);
    const check = checkSchema?.safeParse(given).data;
    return (
      commit && {
        commit: { sha: commit.head_sha, pulls: ownPulls(body, commit.pull_requests), check },
      }
    );
  }
  if (event === 'status') {
    const { data: status } = z.object({ sha }).safeParse(body);
    return status && { commit: { ...status, pulls: [], check: commitStatus.safeParse(body).data } };
  }
  if (event === 'push') {
    const { data: push } = ofPush.safeParse(body);
    return push && { push: { ...push, branch: push.ref.slice('refs/heads/'.length) } };
  }

  const { data: changed } = ofPull.safeParse(body);
  const number =
    changed?.pull_request.number ?? changed?.number ?? ofComment.safeParse(body).data?.issue.number;
  if (!number) return undefined;
  return {
    pull: { ...(changed?.pull_request ?? pullRequest.parse({})), number, before: changed?.before },
  };
}

/** GitHub also lists pull requests that a fork has opened in itself, under its own numbers. */
function ownPulls(body: unknown, listed: unknown[]): PullRequestUpdate[] {
  const own = ofRepository.safeParse(body).data?.repository.id;
  return listed
    .filter((each) => !own || (ofBase.safeParse(each).data?.base.repo.id ?? own) === own)
    .flatMap((each) => pullRequest.safeParse(each).data ?? []);
}
