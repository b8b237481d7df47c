import {
  rangeRemover,
  repeat,
  type Database,
  type Loop,
  type ServiceContext,
} from '@penstock/service-kit';
import { dropLiveRuns } from '../../runs/store/bulk-updates';
import { endedRunsOf } from '../../runs/store/ended-runs';

/**
 * Cancels the live runs of deleted pipelines, and removes the ended ones. A pipeline stays marked
 * for as long as a replica's cache could still start a run of it.
 */
export class Deletions {
  private readonly loop: Loop;

  constructor(
    private readonly context: ServiceContext,
    private readonly database: Database,
  ) {
    const options = {
      task: 'remove the runs of deleted pipelines',
      log: context.log,
      pauseMs: 10_000,
    };
    this.loop = repeat(options, async (closing) => {
      if (database.isOpen) await this.sweep(closing);
      return 'later';
    });
  }

  async mark(organizationId: string, pipelineId: string): Promise<void> {
    const added = await this.database.query(
      'insert into deleted_pipelines values ($1, $2) on conflict do nothing returning 1',
      [pipelineId, organizationId],
    );
    if (added.length > 0) this.loop.wake();
  }

  close(): Promise<void> {
    return this.loop.close();
  }

  private async sweep(closing: AbortSignal): Promise<void> {
    const marks = await this.database.query<{ organizationId: string; pipelineId: string }>(
      'select organization_id as "organizationId", pipeline_id as "pipelineId" from deleted_pipelines',
    );
    const removeIn = rangeRemover(this.database, closing);
    for (const { organizationId, pipelineId } of marks) {
      const ids = [organizationId, pipelineId];
      const its = 'organization_id = $1 and pipeline_id = $2';
      await dropLiveRuns(
        this.database,
        { organizationId, pipelineId },
        { clock: this.context.clock, signal: closing },
      );
      await removeIn(endedRunsOf(organizationId), 'pipeline_id = $1', [pipelineId]);
      await this.database.query(
        `delete from deleted_pipelines where ${its} and deleted_at < now() - interval '2 minutes'
           and not exists (select from runs where ${its} and stage is not null)`,
        ids,
      );
    }
  }
}
