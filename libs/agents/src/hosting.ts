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
}

export interface StepSpec {
  name: string;
  /** Without one it is bookkeeping, which history does not show. */
  type?: 'model' | 'tool';
  maxRetryAttempts?: number;
  /** What history shows as its output if it fails. */
  outputOfFailure?: object | undefined;
}

export interface AgentSteps {
  take<T>(spec: StepSpec, work: (platform: AgentPlatform) => Promise<T>): RestatePromise<T>;
}
