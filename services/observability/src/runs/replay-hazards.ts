import {
  fullNodeId,
  isFinal,
  stepTree,
  type FindReplayHazardRequest,
  type ReplayHazard,
  type RunDocument,
  type StepBranch,
  type StepDocument,
} from '@penstock/api';
import { isJsonObject } from '@penstock/json';
import type { EntityManager } from 'typeorm';
import { readRun } from './read';

const STARTS_A_CHILD = ['call-pipeline', 'agent'];
/** A step of these types can have begun its effect without an attempt on record. */
const MAY_LACK_ATTEMPTS = [...STARTS_A_CHILD, 'approval', 'wait', 'http-request', 'grpc-request'];

/**
 * Looks through a dead letter's recorded steps for something that makes a plain replay unsafe. It
 * also examines the run's children, and the earlier runs whose results the replay would reuse.
 */
export async function findReplayHazard(
  sql: EntityManager,
  { organizationId, runId, firstRunId }: FindReplayHazardRequest,
): Promise<ReplayHazard | undefined> {
  const read = (id: string) => readRun(sql, organizationId, id);
  for (let id: string | null = runId; id;) {
    const run: RunDocument | undefined = await read(id);
    const search = new HazardSearch(read);
    await search.visitRun(run);
    if (search.hazard) return search.hazard;
    id = id === firstRunId ? null : (run?.rerunOf ?? null);
  }
  return undefined;
}

/** Visits steps in the order in which they ended, until it has found a hazard. */
class HazardSearch {
  hazard: ReplayHazard | undefined;
  private failedStep: string | undefined;
  private readonly visited = new Set<string>();

  constructor(private readonly read: (id: string) => Promise<RunDocument | undefined>) {}

  async visitRun(run: RunDocument | undefined): Promise<void> {
    if (!run || !isFinal(run.status)) {
      this.hazard ??= { kind: 'missing-history' };
    } else if (!run.handler) {
      await this.visitSteps(stepTree(run.steps));
      // A run that was stopped from outside has not named the child that it was waiting for.
      for (const { id } of run.children) await this.visitChild(id);
    } else if (run.startedAt && run.status !== 'SUCCEEDED') {
      this.hazard ??= { kind: 'unfinished-code', pipeline: run.pipelineKey ?? '' };
    }
  }

  private async visitSteps(branches: StepBranch[]): Promise<void> {
    for (const { step, elements } of branches) {
      const { failedStep } = this;
      if (failedStep !== undefined && isEffect(step)) {
        this.hazard ??= { kind: 'effect-after-failure', failedStep, laterStep: fullNodeId(step) };
      }
      await this.visitSteps([...elements.values()].flat());
      const childId = isJsonObject(step.output) && step.output.runId;
      if (STARTS_A_CHILD.includes(step.type) && typeof childId === 'string') {
        await this.visitChild(childId);
      }
      if (step.status === 'FAILED' && step.branch !== null) this.failedStep ??= fullNodeId(step);
    }
  }

  private async visitChild(id: string): Promise<void> {
    if (this.hazard || this.visited.has(id)) return;
    this.visited.add(id);
    await this.visitRun(await this.read(id));
  }
}

function isEffect({ type, attempts = [] }: StepDocument): boolean {
  return attempts.length > 0 || MAY_LACK_ATTEMPTS.includes(type);
}
