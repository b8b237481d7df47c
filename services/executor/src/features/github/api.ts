import { StepError } from '@penstock/graph';
import { isJsonObject, parsePlain, printJson, type Json } from '@penstock/json';
import { z } from 'zod';
import {
  checkRun,
  checkSuite,
  commitStatus,
  pullRequest,
  repositoryName,
  sha,
} from '../../triggers/webhooks/github/shapes';
import type { Polled } from './pull-requests';

const PAGE_SIZE = 100;
const MOST_PAGES = 10;

/** Gets a path of GitHub's API. */
export type Get = (path: string) => Promise<{ status: number; body: Json }>;

const ofPull = z.object({
  head: z.object({ sha }),
  base: z
    .object({ repo: z.object({ full_name: repositoryName }) })
    .optional()
    .catch(undefined),
});

const withRuns = z.looseObject({ latest_check_runs_count: z.number().catch(0) });

/** Gives nothing if the token cannot see it. Without all of its checks, this throws. */
export async function readPullRequest(
  get: Get,
  repository: string,
  number: number,
): Promise<Polled | undefined> {
  const { status, body: document } = await get(`/repos/${repository}/pulls/${number}`);
  if (status === 404) return undefined;
  const plain = plainOf({ status, body: document });
  const { head, base } = ofPull.parse(plain);
  const commit = `/repos/${repository}/commits/${head.sha}`;

  // Suites come first: one that has ended by now has all of its runs in the next list.
  const suites = await readAll(get, `${commit}/check-suites`, 'check_suites', withRuns);
  const checks = [
    ...suites
      .filter((suite) => suite.latest_check_runs_count > 0)
      .map((suite) => checkSuite.parse(suite)),
    ...(await readAll(get, `${commit}/check-runs`, 'check_runs', checkRun)),
    ...(await readAll(get, `${commit}/status`, 'statuses', commitStatus)),
  ];
  const written = base?.repo.full_name;
  return {
    // A repository that has been renamed is still watched under its old name.
    repository: written?.toLowerCase() === repository ? written : repository,
    number,
    update: { ...pullRequest.parse(plain), head: head.sha },
    checks,
    document: isJsonObject(document) ? document : {},
  };
}

async function readAll<Item>(get: Get, path: string, member: string, item: z.ZodType<Item>) {
  const all: Item[] = [];
  for (let page = 1; page <= MOST_PAGES; page++) {
    const reply = await get(`${path}?per_page=${PAGE_SIZE}&page=${page}`);
    const items = z.array(item).parse(Reflect.get(Object(plainOf(reply)), member));
    all.push(...items);
    if (items.length < PAGE_SIZE) return all;
  }
  throw new StepError('http', `A commit has ${MOST_PAGES * PAGE_SIZE} or more ${member}`);
}

function plainOf({ status, body }: Awaited<ReturnType<Get>>): unknown {
  if (status !== 200) throw new StepError('http', `GitHub answered ${status}`);
  return parsePlain(printJson(body));
}
