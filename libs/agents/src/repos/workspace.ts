import type { PullRequest } from '@penstock/sdk/agent-types';
import { BAD_CONFIGURATION, categoryOf, failure, isFailure } from '@penstock/sdk/delegation';
import type { ToolResult } from 'penstock/sdk';
import type { AgentPlatform, AgentSteps } from '../hosting';
import type { RepoSettings } from '../settings';
import { Gateway, withinTimeLimit } from '../tools/gateway';
import { fetchStart, push } from './branch';
import { Checkout, type Work } from './checkout';
import { Checkouts } from './checkouts';
import { REPO_FAILURE } from './remote';
import { useRepoTool } from './tools';

const LONGEST_TITLE = 100;
const LONGEST_BODY = 60_000;

interface WorkspaceDependencies {
  checkouts: Checkouts;
  steps: AgentSteps;
  gateway: Gateway;
  turnId: string;
  branch: string;
}

/** One turn's work on a repository, as its steps. All that it knows comes from their results. */
export class Workspace {
  private readonly startTree: string;

  private constructor(
    private readonly deps: WorkspaceDependencies,
    private readonly work: Work,
  ) {
    this.startTree = work.tree;
  }

  static async open(
    deps: WorkspaceDependencies,
    name: string,
    repo: RepoSettings,
  ): Promise<Workspace> {
    const { base, start, tree } = await takeStep(deps, `check out ${name}`, async (checkout) => {
      const work = await fetchStart(checkout, repo, deps.branch);
      await checkout.restore(work);
      return { branch: deps.branch, base: work.base, start: work.start, tree: work.tree };
    });
    return new Workspace(deps, { repo, base, start, tree, patches: [] });
  }

  /** A change is journaled with the result of its call, so no crash can keep the one without the other. */
  async call(
    name: string,
    args: unknown,
    { isOffered }: { isOffered: boolean },
  ): Promise<ToolResult> {
    const { gateway, checkouts, turnId } = this.deps;
    const { work } = this;
    const called = await gateway.step(name, async (platform) => {
      if (!isOffered) throw failure('not_granted', `The turn does not have the tool "${name}"`);
      return withinTimeLimit(platform, (signal) =>
        checkouts.use(turnId, { platform, signal }, async (checkout) => {
          await checkout.restore(work);
          return useRepoTool(checkout, work.repo, name, args);
        }),
      );
    });
    if (!called.success) return called;
    const { result, snapshot } = called.data;
    if (snapshot) {
      work.tree = snapshot.tree;
      work.patches.push(snapshot.patch);
    }
    return { success: true, data: result };
  }

  /** Pushes what has changed, and gives its pull request. The first line of `description` is the title. */
  async publish(description: string): Promise<PullRequest | undefined> {
    const { work, deps } = this;
    const { branch, turnId } = deps;
    const hasChanged = work.tree !== this.startTree;
    // An earlier turn may have pushed the branch, and then failed to open its pull request.
    if (!hasChanged && work.start === work.base) return undefined;
    const { headSha } = hasChanged
      ? await takeStep(deps, 'push', async (checkout, platform) => ({
          headSha: await push(checkout, work, {
            branch,
            turnId,
            ...wordingOf(platform, description),
          }),
        }))
      : { headSha: work.start };
    const { base, repository } = work.repo;
    return deps.steps.take({ name: 'pull request', type: 'helper' }, async (platform) => {
      const wanted = { branch, base, headSha, ...wordingOf(platform, description) };
      const opened = await platform.openPullRequest(work.repo, wanted).catch(asRepoFailure);
      return { ...opened, repository, branch, headSha };
    });
  }
}

function takeStep<T>(
  { steps, checkouts, turnId }: WorkspaceDependencies,
  name: string,
  work: (checkout: Checkout, platform: AgentPlatform) => Promise<T>,
) {
  return steps.take({ name, type: 'helper' }, (platform) =>
    withinTimeLimit(platform, (signal) =>
      checkouts.use(turnId, { platform, signal }, (checkout) => work(checkout, platform)),
    ).catch(asRepoFailure),
  );
}

function asRepoFailure(error: unknown): never {
  const isOwn = isFailure(error) && categoryOf(error) !== BAD_CONFIGURATION;
  throw isOwn ? failure(REPO_FAILURE, error.message) : error;
}

function wordingOf(platform: AgentPlatform, description: string) {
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
