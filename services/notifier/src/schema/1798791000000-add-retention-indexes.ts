import { ForwardMigration } from '@penstock/service-kit';

export class AddRetentionIndexes extends ForwardMigration {
  readonly name = 'AddRetentionIndexes1798791000000';
  readonly sql = `
    create index on cards (organization_id, run_id);
    create index on alerted (at)`;
}
