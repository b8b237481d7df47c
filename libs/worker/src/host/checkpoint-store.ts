import { setTimeout as sleep } from 'node:timers/promises';
import type { CodeRunIdentity } from '@penstock/restate';
import * as restate from '@restatedev/restate-sdk';
import { Checkpoint } from './checkpoint';
import type { ExecutorClient } from './executor-client';
import type { RunRedaction } from './redaction';
import type { Steps } from './steps';

/** How long a failing run waits for the steps that are under way, so that its replay can reuse them. */
const GRACE_MS = 5000;

interface StoreDependencies {
  context: restate.Context;
  identity: CodeRunIdentity;
  redaction: RunRedaction;
  /** Unset in a check. */
  executor: ExecutorClient | undefined;
}

/** Carries a checkpoint from a failed run to its replay, by way of the executor. */
export class CheckpointStore {
  constructor(private readonly deps: StoreDependencies) {}

  /** A replay's first journal entry holds what it reuses, so every attempt at it sees the same. */
  async load(): Promise<Checkpoint> {
    const { context, identity, redaction } = this.deps;
    const { id: runId, replay } = identity;
    if (!replay) return new Checkpoint(runId);
    const fetch = async () => {
      const { content } = await this.call((runs) => runs.getCheckpoint({ runId }));
      return JSON.parse(redaction.open(content) || 'null');
    };
    const earlier = await context.run('journal-checkpoint', fetch, { serde: restate.serde.json });
    return new Checkpoint(runId, earlier ?? undefined, replay === 'forced');
  }

  async save(checkpoint: Checkpoint, steps: Steps): Promise<void> {
    const { identity, redaction } = this.deps;
    const giveUpAt = performance.now() + GRACE_MS;
    while (steps.executing > 0 && performance.now() < giveUpAt) await sleep(20);
    if (steps.executing > 0) {
      checkpoint.noteHazard(
        'One of its steps was still under way when it failed, and may have finished since.',
      );
    }
    const { content, hazard = '' } = checkpoint.save();
    const request = {
      runId: identity.id,
      content: content && Buffer.from(redaction.encodeResult(Buffer.from(content))).toString(),
      hazard: redaction.text(hazard).toWellFormed(),
    };
    // If it is refused, the run has been ended from outside. It can then be replayed only from its start.
    await this.call((runs) => runs.saveCheckpoint(request)).catch(() => {});
  }

  private call<T>(work: (runs: ExecutorClient['runs']) => Promise<T>): Promise<T> {
    const { executor, context } = this.deps;
    if (!executor) throw new TypeError('A check has taken a step');
    return executor.persist(() => work(executor.runs), context.request().attemptCompletedSignal);
  }
}
