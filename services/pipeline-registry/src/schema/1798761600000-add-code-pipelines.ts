import { ForwardMigration } from '@penstock/service-kit';

export class AddCodePipelines extends ForwardMigration {
  readonly name = 'AddCodePipelines1798761600000';
  readonly sql = `
    alter table pipelines
      -- Null for a graph.
      add code_state text,
      add code_cause text not null default '',
      add code_triggers text[] not null default '{}';
    create index on pipelines (organization_id) where code_state is not null;

    -- A name stays with its first organization, as does the state that Restate keeps under it.
    create table code_names (
      name text collate "C" primary key,
      organization_id uuid not null references organizations
    );

    create table code_problems (
      organization_id uuid primary key references organizations,
      problems text not null
    )`;
}
