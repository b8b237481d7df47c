import { ForwardMigration } from '@penstock/service-kit';

export class AddRedaction extends ForwardMigration {
  readonly name = 'AddRedaction1799146800000';
  readonly sql = `
    alter table organizations
      add redact_paths text[] not null default '{}',
      -- Made when the first path is set, and kept from then on, since runs and state are sealed with it.
      add sealed_data_key bytea`;
}
