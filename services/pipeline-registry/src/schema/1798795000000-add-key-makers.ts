import { ForwardMigration } from '@penstock/service-kit';

export class AddKeyMakers extends ForwardMigration {
  readonly name = 'AddKeyMakers1798795000000';
  readonly sql = `
    -- "member:<address>" or "key:<id>". Null if the operator made it, or that is not known.
    alter table api_keys add column created_by text`;
}
