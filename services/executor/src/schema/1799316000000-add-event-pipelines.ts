import { ForwardMigration } from '@penstock/service-kit';

export class AddEventPipelines extends ForwardMigration {
  readonly name = 'AddEventPipelines1799316000000';
  readonly sql = `
    -- For a webhook's delivery, the keys of the pipelines that it started, as a JSON list.
    alter table events add pipeline_keys text`;
}
