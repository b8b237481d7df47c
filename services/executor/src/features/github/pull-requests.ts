import type { JsonObject } from '@penstock/json';
import { derivedId } from '@penstock/service-kit';
import type { RunStore } from '../../runs/store/run-store';
import type { Catalog } from '../../shared/catalog/catalog';
import type { Arrival, EventIntake } from '../../triggers/events/intake';
import type { Sighting } from '../../triggers/webhooks/github/deliveries';
import type { Check, PullRequestUpdate } from '../../triggers/webhooks/github/shapes';
import { PULL_REQUEST_PREFIX } from '../resources/store';
import { settlementOf } from './checks';
import { guess, learn, replaceHead, type PullRequest } from './heads';
import { RepositoryStore } from './store';

const SETTLED = 'github:checks.settled';

/** In whose name events are recorded. */
export type Source = Pick<Arrival, 'organizationId' | 'organizationName' | 'startedBy' | 'trace'>;

/** A pull request as GitHub's API gives it. */
export interface Polled {
  repository: string;
  number: number;
  update: PullRequestUpdate & { head: string };
  checks: Check[];
  /** Its own object, whole. */
  document: JsonObject;
}

function resourceOf({ number, facts }: PullRequest): string {
  return `${PULL_REQUEST_PREFIX}${facts.repository}#${number}`;
}

/** Follows pull requests' heads and checks. What is learnt and the events that tell of it commit together. */
export class PullRequests {
  constructor(
    private readonly deps: { runStore: RunStore; catalog: Catalog; intake: EventIntake },
  ) {}

  /** Stores a delivery under the pull requests that it is about. */
  async deliver(arrival: Arrival, sighting: Sighting): Promise<void> {
    const { runStore, intake } = this.deps;
    const { organizationId, id, resources, author } = arrival;
    const settle = await this.settler(arrival);
    await runStore.write(async (transaction) => {
      const store = await RepositoryStore.lock(transaction, organizationId, sighting.repository);
      const seen: unknown[] = await transaction.sql.query(
        'select from events where organization_id = $1 and id = $2',
        [organizationId, id],
      );
      if (seen.length > 0) return;

      const pulls = await pullsIn(store, sighting);
      const settled = [];
      for (const pull of pulls) {
        pull.facts.repository = sighting.repository;
        settled.push(...(await settle(store, pull)));
        await store.save(pull);
      }
      // A check of a head that has been replaced is about no pull request.
      const about = pulls.filter(({ head }) => !sighting.commit || sighting.commit.sha === head);
      const named = [...(resources ?? []), ...about.map(resourceOf)];
      await intake.store(transaction, [
        { ...arrival, resources: named, author: author ?? sighting.author },
        ...settled,
      ]);
    });
  }

  /** Records what polling has found and no delivery has reported. */
  async compare(source: Source, { repository, number, update, checks, document }: Polled) {
    const { runStore, intake } = this.deps;
    const settle = await this.settler(source);
    await runStore.write(async (transaction) => {
      const store = await RepositoryStore.lock(transaction, source.organizationId, repository);
      const pull = await store.pull(number);
      const {
        head,
        facts: { isClosed },
      } = pull;
      pull.facts.repository = repository;
      learn(pull, update);
      for (const check of checks) {
        await store.note(update.head, check);
        if (check.facts.isSuite && check.conclusion === null) {
          await store.reopen(update.head, check.key);
        }
      }

      const actions = [
        ...(head && pull.head !== head ? ['synchronize'] : []),
        ...(pull.facts.isClosed && !isClosed ? ['closed'] : []),
      ];
      const missed = actions.map((action): Arrival => {
        const type = `github:pull_request.${action}`;
        const payload = { action, number, pull_request: document };
        const id = derivedId(
          source.organizationId,
          `${resourceOf(pull)} ${action} ${pull.head} ${update.at}`,
        );
        return {
          ...source,
          id,
          events: [{ type, payload, trigger: type, pipelines: [] }],
          resources: [resourceOf(pull)],
        };
      });
      const settled = await settle(store, pull);
      await store.save(pull);
      await intake.store(transaction, [...missed, ...settled]);
    });
  }

  /** Gives a function that makes the event of a head's checks, once for each set of outcomes. */
  private async settler({ organizationId, organizationName, startedBy, trace }: Source) {
    const pipelines = await this.deps.catalog.pipelinesOn({ organizationId, trace }, SETTLED);
    return async (store: RepositoryStore, pull: PullRequest): Promise<Arrival[]> => {
      const { number, head: headSha, facts } = pull;
      const settlement = headSha && settlementOf(await store.checksOf(headSha));
      if (!settlement) return [];
      const { outcomes, ...result } = settlement;
      const resource = resourceOf(pull);
      const id = derivedId(
        organizationId,
        JSON.stringify([resource.toLowerCase(), headSha, outcomes]),
      );
      if (facts.settled === id) return [];
      facts.settled = id;
      const payload = { repository: facts.repository ?? '', number, headSha, ...result };
      const events = [{ type: SETTLED, trigger: SETTLED, payload, pipelines }];
      return [
        { organizationId, organizationName, startedBy, trace, id, events, resources: [resource] },
      ];
    };
  }
}

/** The pull requests that a delivery bears on, with what it says of them taken in. */
async function pullsIn(store: RepositoryStore, { pull: update, push, commit }: Sighting) {
  if (update) {
    const pull = await store.pull(update.number);
    learn(pull, update);
    return [pull];
  }
  if (push) {
    const pushed = (await store.pullsAt(push.before)).filter(
      ({ facts }) => facts.branch === push.branch,
    );
    for (const pull of pushed) replaceHead(pull, push.after);
    return pushed;
  }
  if (!commit) return [];

  if (commit.check) await noteCheck(store, commit.sha, commit.check);
  const pulls = new Map((await store.pullsAt(commit.sha)).map((pull) => [pull.number, pull]));
  for (const { number, head } of commit.pulls.slice(0, 30)) {
    if (!number) continue;
    const pull = pulls.get(number) ?? (await store.pull(number));
    guess(pull, head, commit.sha);
    pulls.set(number, pull);
  }
  return [...pulls.values()];
}

/** A suite may start more runs as its first ones end, so its own end is awaited where that will come. */
async function noteCheck(store: RepositoryStore, sha: string, check: Check): Promise<void> {
  const { suite, isSuite } = check.facts;
  // GitHub opens a suite for each installed app, and most never run.
  if (isSuite && check.conclusion === null) return;
  const earlier = (await store.checksOf(sha)).find(({ key }) => key === check.key);
  const isRerun = check.conclusion === null && earlier && earlier.attempt < check.attempt;
  if (suite && isRerun) await store.reopen(sha, suite);
  await store.note(sha, check);
  if (isSuite) return store.noteSuites();
  if (!suite || !(await store.receivesSuiteEvents())) return;
  await store.note(sha, {
    key: suite,
    attempt: 0,
    conclusion: null,
    facts: { name: '', url: null, isSuite: true },
  });
}
