import { ForwardMigration } from '@penstock/service-kit';

export class AddCodeNamespaces extends ForwardMigration {
  readonly name = 'AddCodeNamespaces1799143200000';
  readonly sql = `
    -- Part of the name that Restate has for each code pipeline, except those in code_names.
    alter table organizations
      add code_namespace text not null default replace(gen_random_uuid()::text, '-', '');
    create index on code_names (organization_id)`;
}
