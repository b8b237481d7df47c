import type { Transport } from '@connectrpc/connect';
import type { Platform } from '@penstock/sdk/host';
import type { RestatePromise } from '@restatedev/restate-sdk';

// What turns and tool calls need of the worker that runs them.

export interface Slot {
  name: string;
  /** Names the holder within its run. */
  holder: string;
  limit: number;
}

export interface GitHubRepo {
  url: string;
  /** Such as `acme/shop`. */
  repository: string;
  connection: string;
}

/** Where git reaches a repository. */
export interface GitRemote {
  url: string;
  /** The value of that header. */
  authorization?: string;
}

export interface NewPullRequest {
  branch: string;
  base: string;
  headSha: string;
  title: string;
  body: string;
}

export interface AgentPlatform extends Platform {
  /** Aborts when Restate no longer listens to the attempt. */
  readonly signal: AbortSignal;
  /** Reaches the public API with the worker's key. */
  readonly transport: Transport;
  /** For a step that asks for one change at most, which a retry then does not repeat. */
  asOneChange(): Platform;
  /** Says whether the holder has the slot. A time of 0 gives it back. */
  holdSlot(slot: Slot, holdMs: number): Promise<boolean>;
  /** What the turn's caller has spent, in dollars. */
  readSpend(): Promise<number>;
  /** For a text that is to reach people in a form in which the executor could not redact it. */
  withoutRedactedValues(text: string): string;
  remoteOf(repo: GitHubRepo): Promise<GitRemote>;
  /** Gives the branch's pull request if it has one already. */
  openPullRequest(
    repo: GitHubRepo,
    pullRequest: NewPullRequest,
  ): Promise<{ url: string; number: number }>;
}

export interface StepSpec {
  name: string;
  /** Without one it is bookkeeping, which history does not show. */
  type?: 'model' | 'tool' | 'helper';
  maxRetryAttempts?: number;
  /** What history shows as its output if it fails. */
  outputOfFailure?: object | undefined;
}

export interface AgentSteps {
  take<T>(spec: StepSpec, work: (platform: AgentPlatform) => Promise<T>): RestatePromise<T>;
}
