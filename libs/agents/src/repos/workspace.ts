import type { PullRequest } from '@penstock/sdk/agent-types';
import { failure } from '@penstock/sdk/delegation';
import type { ToolResult } from 'penstock/sdk';
import type { AgentPlatform, AgentSteps } from '../hosting';
import type { RepoSettings } from '../settings';
import { Gateway, withinTimeLimit } from '../tools/gateway';
import { fetchStart, push } from './branch';
import { Checkout, type Work } from './checkout';
import { Checkouts } from './checkouts';
import { openPullRequest, wordingOf, type HeldChange } from './publishing';
import { asRepoFailure } from './remote';
import { useRepoTool } from './tools';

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

  /** Pushes what has changed, and gives its pull request. */
  async publish(description: string): Promise<PullRequest | undefined> {
    if (!this.needsPullRequest) return undefined;
    const { work, deps } = this;
    const { branch, turnId } = deps;
    const { headSha } = this.hasChanged
      ? await takeStep(deps, 'push', async (checkout, platform) => ({
          headSha: await push(checkout, work, {
            branch,
            turnId,
            ...wordingOf(platform, description),
          }),
        }))
      : { headSha: work.start };
    return deps.steps.take({ name: 'pull request', type: 'helper' }, (platform) =>
      openPullRequest(platform, work.repo, {
        branch,
        headSha,
        ...wordingOf(platform, description),
      }),
    );
  }

  /** Pushes nothing, and gives all that the turn's caller needs to do so. */
  async holdBack(description: string): Promise<HeldChange | undefined> {
    if (!this.needsPullRequest) return undefined;
    const { steps, branch, turnId } = this.deps;
    const wording = await steps.take({ name: 'journal-wording' }, async (platform) =>
      wordingOf(platform, description),
    );
    // History shows this, and a command's line may hold a secret.
    const repo = { ...this.work.repo, setup: undefined, commands: {} };
    return {
      work: { ...this.work, repo },
      hasChanged: this.hasChanged,
      branch,
      turnId,
      ...wording,
    };
  }

  private get hasChanged(): boolean {
    return this.work.tree !== this.startTree;
  }

  /** An earlier turn may have pushed the branch, and then failed to open its pull request. */
  private get needsPullRequest(): boolean {
    return this.hasChanged || this.work.start !== this.work.base;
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
