import { ForwardMigration } from '@penstock/service-kit';

export class AddDescribedRuns extends ForwardMigration {
  readonly name = 'AddDescribedRuns1798783200000';
  readonly sql = `
    -- It began on its scenario's description, and not on a pipeline's file.
    alter table runs add column is_described boolean not null default false`;
}
