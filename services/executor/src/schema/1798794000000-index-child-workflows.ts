import { ForwardMigration } from '@penstock/service-kit';

export class IndexChildWorkflows extends ForwardMigration {
  readonly name = 'IndexChildWorkflows1798794000000';
  readonly sql = `
    -- Finds the run of a workflow whose id code has used. Such a run has no workflow_id.
    create index on runs (pipeline_id, target) where target like 'run/_%' and workflow_id is null`;
}
