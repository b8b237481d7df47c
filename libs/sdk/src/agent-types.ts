import type { z } from 'zod';
import type { ContextRef } from './contexts';

/** Who takes a turn. */
export interface AgentSpec {
  /**
   * An agent keeps its conversation, role and model between turns, and takes one turn at a time.
   * Without a name, it remembers nothing.
   */
  name?: string | undefined;
  /** The name of a `.role.md` file. */
  role?: string | undefined;
  /** A model of `penstock.yaml`. The default is the role's, or else that file's. */
  modelRef?: string | undefined;
  /**
   * A repository in the `repos` of `penstock.yaml`. The agent works on a checkout of it, and what it
   * changes becomes a pull request.
   */
  repo?: string | undefined;
  /** Forgets all that it has kept. */
  recreate?: boolean | undefined;
  /** It is this run's own, and ends with it. */
  ephemeral?: boolean | undefined;
  /** Always the run. Anything but its id is a `TerminalError`. */
  createdBy?: string | undefined;
}

export interface AgentOptions<Schema extends z.ZodObject = never> {
  agent?: AgentSpec | undefined;
  prompt: string;
  /** What `structuredOutput` is to be. */
  outputSchema?: Schema | undefined;
  /** How often a wrong output is sent back. The default is that of `penstock.yaml`, or 1. */
  outputCorrections?: number | undefined;
  /** The most model calls, corrections aside. The default is that of `penstock.yaml`, or 20. */
  maxSteps?: number | undefined;
  /** Used in the place of the role's own. */
  skills?: readonly string[] | undefined;
  /** Of the tools that the scenario grants, leaves those with these names, patterns or permissions. */
  auth?: { capabilities: readonly string[] } | undefined;
  /** It may ask people questions. */
  interactive?: boolean | undefined;
  /** The contexts that it is given, in the place of its scenario's. */
  reach?: readonly (string | ContextRef)[] | undefined;
  /** What the one keyed context in reach is about. */
  entity?: string | number | undefined;
}

/** The pull request that holds an agent's changes. */
export interface PullRequest {
  url: string;
  /** Such as `acme/shop`. */
  repository: string;
  number: number;
  branch: string;
  /** The commit at the head of that branch. */
  headSha: string;
}

interface CompletedTurn {
  status: 'completed';
  /** The model's last message. */
  result: string;
  /** The turn's own run. */
  runId: string;
  usage: { inputTokens: number; outputTokens: number };
  costUsd: number;
  /** Both are set once this turn, or an earlier one of its run, has changed its repository. */
  prUrl?: string | undefined;
  pullRequest?: PullRequest | undefined;
}

export interface AgentResult<Output = never> extends CompletedTurn {
  structuredOutput: Output;
  outputError?: undefined;
}

/** A turn whose answer did not fit, corrections and all. */
export interface MisfitAgentResult extends CompletedTurn {
  structuredOutput?: undefined;
  /** Names each field that is wrong. */
  outputError: string;
}

export type AgentErrorCategory =
  | 'provider_auth'
  | 'provider_rate_limit'
  | 'provider_unavailable'
  | 'provider_refused'
  | 'agent_step_limit'
  | 'agent_cost_limit'
  | 'agent_truncated'
  | 'agent_refusal'
  | 'agent_interrupted'
  | 'agent_invalid_output'
  | 'agent_repo'
  | 'agent_failed';

export interface FailedAgentResult {
  status: 'failed';
  errorCategory: AgentErrorCategory;
  error: string;
  runId: string;
  result?: undefined;
  structuredOutput?: undefined;
  outputError?: undefined;
  prUrl?: undefined;
  pullRequest?: undefined;
}

export type SafeAgentResult<Output = never> =
  AgentResult<Output> | MisfitAgentResult | FailedAgentResult;

export interface FallbackOptions<Schema extends z.ZodObject, Value> extends AgentOptions<Schema> {
  /** The models to try, in order: each a `modelRef`, or what differs from `agent`. */
  chain: readonly (string | AgentSpec)[];
  /** Gives `null` for an output that will not do. It runs on each replay, so it must be pure. */
  extract: (output: z.output<Schema>, turn: AgentResult<z.output<Schema>>) => Value | null;
}

export interface FallbackResult<Output, Value> extends AgentResult<Output> {
  /** What `extract` gave. */
  value: Value;
  modelRef: string | undefined;
  /** Why each model before it was passed over. */
  failures: { modelRef: string | undefined; errorCategory: AgentErrorCategory; error: string }[];
}
