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
import type { Get } from './client';
import type { Polled } from './pull-requests';

const PAGE_SIZE = 100;
const MOST_PAGES = 10;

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
  const document = await get(`/repos/${repository}/pulls/${number}`);
  if (document === undefined) return undefined;
  const plain = plainOf(document);
  const { head, base } = ofPull.parse(plain);
  // Under its present name, no further request is redirected.
  const written = base?.repo.full_name;
  const commit = `/repos/${written ?? repository}/commits/${head.sha}`;

  // Suites come first: one that has ended by now has all of its runs in the next list.
  const suites = await readAll(get, `${commit}/check-suites`, 'check_suites', withRuns);
  const checks = [
    ...suites
      .filter((suite) => suite.latest_check_runs_count > 0)
      .map((suite) => checkSuite.parse(suite)),
    ...(await readAll(get, `${commit}/check-runs`, 'check_runs', checkRun)),
    ...(await readAll(get, `${commit}/status`, 'statuses', commitStatus)),
  ];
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

export function plainOf(body: Json | undefined): unknown {
  if (body === undefined) throw new StepError('http', 'GitHub answered 404');
  return parsePlain(printJson(body));
}
