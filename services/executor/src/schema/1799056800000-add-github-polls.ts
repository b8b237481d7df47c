import { ForwardMigration } from '@penstock/service-kit';

export class AddGitHubPolls extends ForwardMigration {
  readonly name = 'AddGitHubPolls1799056800000';
  readonly sql = `
    -- How many of its polls in a row have failed.
    alter table pull_requests add column failed_polls integer not null default 0;

    -- GitHub has asked that a connection be left alone until then.
    create table github_pauses (
      organization_id uuid not null,
      connection text not null,
      ends_at timestamptz not null,
      primary key (organization_id, connection)
    )`;
}
